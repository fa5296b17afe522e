#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Helm chart, and the manifest made from it. helpers/kubernetes installs it.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/ifstool/tests/helpers/conda.sh
. "$TESTS_DIR/helpers/conda.sh"

need_conda "$HELM"
CHART=$KUBERNETES/ifs
ALL=(--set "podMonitor.enabled=true,prometheusRule.enabled=true,networkPolicy.enabled=true,dashboard.enabled=true")

# Debian's own Python has the library.
as_json() {
	/usr/bin/python3 -c 'import json, sys, yaml
print(json.dumps([part for part in yaml.safe_load_all(sys.stdin) if part]))'
}

# rendered KIND FILTER OPTION...
rendered() {
	helm template ifs "$CHART" --kube-version "$KUBERNETES_VERSION" "${@:3}" | as_json |
		jq -cS ".[] | select(.kind == \"$1\") | $2"
}

check "helm lint" helm lint --strict "$CHART"
check "helm lint, with every option" helm lint --strict "$CHART" "${ALL[@]}"
check "ifs.yaml is what render prints" diff -u "$KUBERNETES/ifs.yaml" <("$KUBERNETES/render")
is "the chart is of this version" "ifstool $(helm show chart "$CHART" | sed -n 's/^appVersion: //p')" \
	"$("$IFSTOOL" --version)"
is "by default there is only the DaemonSet" "$(helm template ifs "$CHART" | grep '^kind:')" "kind: DaemonSet"

POD=.spec.template.spec
is "its privileges" "$(rendered DaemonSet "$POD.containers[].securityContext")" \
	'{"allowPrivilegeEscalation":false,"capabilities":{"add":["BPF","PERFMON"],"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsUser":0,"seccompProfile":{"type":"RuntimeDefault"}}'
is "no token, and nothing of the host's but paths" \
	"$(rendered DaemonSet "$POD | [.automountServiceAccountToken, .hostPID, .hostNetwork, .hostIPC]")" \
	'[false,null,null,null]'
is "only the history is writable" \
	"$(rendered DaemonSet "$POD.containers[].volumeMounts[] | select(.readOnly | not).name")" '"history"'
is "it requests CPU, and has no limit on it" \
	"$(rendered DaemonSet "$POD.containers[].resources | [.requests.cpu, .limits.cpu]")" '["100m",null]'
is "it runs only where its image can" "$(rendered DaemonSet "$POD.nodeSelector" --set image.arch=arm64)" \
	'{"kubernetes.io/arch":"arm64","kubernetes.io/os":"linux"}'
unlike "an older cluster gets no field that it lacks" "$(rendered DaemonSet . --kube-version 1.27)" recursive

mapfile -t arguments < <(rendered DaemonSet "$POD.containers[].args[]" | jq -r .)
run "$IFSTOOL" "${arguments[@]}" --listen 0 --history "$TMP/history" -d 1ms
is "ifstool takes its arguments" "$status" 0

is "the PrometheusRule has the shipped rules" "$(rendered PrometheusRule .spec "${ALL[@]}")" \
	"$(as_json <"$CHART/files/ifs.rules.yml" | jq -cS '.[0]')"
is "the ConfigMap has the dashboard" "$(rendered ConfigMap '.data[] | fromjson' "${ALL[@]}")" \
	"$(jq -cS . "$CHART/files/ifs.dashboard.json")"
is "the PodMonitor keeps the victims' labels" \
	"$(rendered PodMonitor '.spec.podMetricsEndpoints[].honorLabels' "${ALL[@]}")" true
is "a NetworkPolicy with no peers admits nobody" \
	"$(rendered NetworkPolicy '.spec | [.policyTypes, .ingress]' "${ALL[@]}" --set-json 'networkPolicy.from=[]')" \
	'[["Ingress","Egress"],null]'
finish
