#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kubectl plugin, against a stand-in for a cluster of three nodes.

# shellcheck source=tools/ifstool/tests/lib.sh
. "$(dirname "$0")/../lib.sh"

PLUGIN=$TOP/tools/ifstool/contrib/kubernetes/kubectl-ifs
PATH=$TMP:$PATH

# The agent of n3 is down. What is run in another is printed.
cat >"$TMP/kubectl" <<'EOF'
#!/bin/bash
case "$*" in
*"get pods -n ifs "*nodeName=n[123]*) [[ $* =~ nodeName=(n.) ]] && echo "${BASH_REMATCH[1]} ifs-${BASH_REMATCH[1]}" ;;
*"get pods "*nodeName=*) ;;
*"get pods -n ifs "*) printf '%s\n' "n2 ifs-n2" " ifs-unscheduled" "n1 ifs-n1" "n3 ifs-n3" ;;
*"get pods "*) ;;
*"get pod -n shop "*" web-0") printf n2 ;;
*"get pod -n shop "*" pending") ;;
*"get pod "*) echo "Error from server (NotFound)" >&2 && exit 1 ;;
*" ifs-n3 "*) echo "container not found" >&2 && exit 1 ;;
*"incidents --json") echo '{"incidents":[{"command":"ifstool explain --from 1 -G a"}]}' ;;
*incidents*) echo "ifstool explain --from 1 -G a" ;;
*) echo "$*" && exit 3 ;;
esac
EOF
chmod +x "$TMP/kubectl"

run "$PLUGIN" explain shop/web-0 --from=-10m --context prod -v
like "explain runs in the agent of the pod's node, and ends as that does" "$status $out" \
	'^3 --context=prod exec -n ifs -c ifstool ifs-n2 -- ifstool explain [^ ]+ --pod shop/web-0 --containers --from=-10m -v$'
run "$PLUGIN" explain shop/gone/app --node=n1
like "one container, on a node that is given" "$out" 'ifs-n1 -- .* -G shop/gone/app$'
run "$PLUGIN" explain --node n1 --from 03:00 -G kubelet
like "or any cgroup there" "$out" 'ifs-n1 -- ifstool explain [^ ]+ --from 03:00 -G kubelet$'
run "$PLUGIN" top n1 -n 2
like "top asks for no terminal where there is none" "$out" 'ifstool ifs-n1 -- ifstool top --leaves -n 2$'

run "$PLUGIN" incidents
is "incidents asks every node, and its commands run here" "$(xargs <<<"$out")" \
	"== n1 kubectl ifs explain --node n1 --from 1 -G a == n2 kubectl ifs explain --node n2 --from 1 -G a"
like "a node that does not answer is no quiet node" "$status $err" $'^3 n3: container not found\n.*1 of 3 nodes'
run "$PLUGIN" incidents n2 --context prod --json
is "its JSON names the node, and a command the cluster" "$status $(jq -r '"\(.node): \(.incidents[0].command)"' <<<"$out")" \
	"0 n2: kubectl ifs explain --context=prod --node n2 --from 1 -G a"

refuses "no namespace" "as in: kubectl ifs explain shop/" "$PLUGIN" explain web-0
refuses "a pod that is gone" "give --node and --from" "$PLUGIN" explain shop/gone
refuses "a pod that waits for a node" "has not been scheduled" "$PLUGIN" explain shop/pending
refuses "a node with no agent" "no agent runs on the node n9" "$PLUGIN" top n9
refuses "agents in another namespace" "in the namespace other" "$PLUGIN" incidents --agent-namespace other
refuses "an option without its value" "--node needs a value" "$PLUGIN" top --node
refuses "an unknown command" "choose explain, incidents or top" "$PLUGIN" report
finish
