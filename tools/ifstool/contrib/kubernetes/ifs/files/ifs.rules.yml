# SPDX-License-Identifier: GPL-2.0-only
#
# Prometheus rules for "ifstool export". Every rate is in seconds of task time
# per second, so 0.1 is a tenth of one CPU. Scrape at least every 30 s.
groups:
  - name: ifs-recording
    rules:
      - record: cgroup_category:ifs_lost_seconds:rate2m
        expr: rate(ifs_lost_seconds_total[2m])

      # These five categories never overlap, so they add up.
      - record: cgroup:ifs_stolen_seconds:rate2m
        expr: >-
          sum without (category) (cgroup_category:ifs_lost_seconds:rate2m{
            category=~"spinlock|rundelay|throttle|softirq|hardirq"})

      # Nor do these two overlap them, or each other.
      - record: cgroup:ifs_lost_seconds:rate2m
        expr: >-
          sum without (category) (cgroup_category:ifs_lost_seconds:rate2m{
            category=~"spinlock|rundelay|throttle|softirq|hardirq|memstall|iowait"})

      - record: cgroup:ifs_interrupt_seconds:rate2m
        expr: >-
          sum without (category) (cgroup_category:ifs_lost_seconds:rate2m{
            category=~"softirq|hardirq"})

      - record: cgroup:ifs_taken_seconds:rate2m
        expr: rate(ifs_taken_seconds_total[2m])

      # One series for each victim and the cgroup that took its time.
      - record: cgroup_culprit:ifs_culprit_seconds:rate2m
        expr: >-
          sum without (category, kind, via, inferred, caller, background) (
            rate(ifs_culprit_seconds_total{kind="cgroup"}[2m]))

      # What counts for no verdict: work done for the victim, the time of its
      # callers, and that lost by threads that asked to wait.
      - record: cgroup_category:ifs_excused_seconds:rate2m
        expr: >-
          sum without (kind, via, inferred, caller, background,
                       culprit, culprit_container, culprit_pod, culprit_namespace) (
            rate(ifs_culprit_seconds_total{kind="self", via!=""}[2m])
            or rate(ifs_culprit_seconds_total{kind="softirq", culprit="RCU"}[2m])
            or rate(ifs_culprit_seconds_total{caller!=""}[2m])
            or rate(ifs_culprit_seconds_total{background!=""}[2m]))

      - record: cgroup:ifs_foreign_interrupt_seconds:rate2m
        expr: >-
          cgroup:ifs_interrupt_seconds:rate2m - sum without (category) (
            cgroup_category:ifs_excused_seconds:rate2m{category=~"softirq|hardirq"})
          or cgroup:ifs_interrupt_seconds:rate2m

      - record: cgroup_culprit:ifs_spent_quota_seconds:rate2m
        expr: >-
          sum without (category, kind, via, inferred) (
            rate(ifs_culprit_seconds_total{kind="cgroup", via="quota"}[2m]))

      - record: cgroup:ifs_spent_quota_seconds:rate2m
        expr: >-
          sum without (culprit, culprit_container, culprit_pod, culprit_namespace) (
            cgroup_culprit:ifs_spent_quota_seconds:rate2m)

      # Edges are the same on every node, so buckets merge across a job.
      - record: job_category:ifs_event_duration_seconds:p99_2m
        expr: >-
          histogram_quantile(0.99,
            sum by (job, category, le) (rate(ifs_event_duration_seconds_bucket[2m])))

  # A summary names a container as namespace/pod/container, and anything else by its cgroup.
  - name: ifs-alerts
    rules:
      - alert: IfsNoisyNeighbour
        expr: >-
          sum without (category, kind, via, inferred) (rate(ifs_culprit_seconds_total{
            kind="cgroup", category!~"memstall|iowait", via!="quota",
            caller="", background=""}[2m])) > 0.1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.culprit_pod }}{{ $labels.culprit_namespace }}/{{ . }}{{ with $labels.culprit_container }}/{{ . }}{{ end }}{{ else }}{{ $labels.culprit }}{{ end }}
            takes time from
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            The victim waits {{ $value | humanizeDuration }} a second for this neighbour.
            {{ if $labels.pod }}Raise its requests.cpu, or set the neighbour's limits.cpu.{{ else -}}
            Lower the neighbour's CPU weight, give it a quota, or separate their CPUs.{{ end }}

      # The timer tick grows with CPU use, so a wide, busy cgroup is no storm.
      - alert: IfsInterruptStorm
        expr: >-
          cgroup:ifs_foreign_interrupt_seconds:rate2m{cgroup!="other"} > 0.1
          and cgroup:ifs_foreign_interrupt_seconds:rate2m
            >= 0.1 * rate(ifs_cpu_seconds_total[2m])
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            Interrupts take time from
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            Interrupts run on top of it for {{ $value | humanizeDuration }} a second.
            ifs_culprit_seconds_total names them. Move them to other CPUs.

      - alert: IfsQuotaTooTight
        expr: >-
          cgroup_category:ifs_lost_seconds:rate2m{category="throttle", cgroup!="other"} > 0.1
          unless cgroup_category:ifs_lost_seconds:rate2m{category="throttle"}
            < ignoring (category) group_left () 2 * cgroup:ifs_spent_quota_seconds:rate2m
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            A CPU quota holds back
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            Its runnable tasks are throttled for {{ $value | humanizeDuration }} a second.
            Raise its CPU limit or its parent's, or run fewer threads.

      - alert: IfsSharedQuota
        expr: >-
          cgroup_culprit:ifs_spent_quota_seconds:rate2m > 0.02
          and ignoring (culprit, culprit_container, culprit_pod, culprit_namespace)
            sum without (category) (cgroup_category:ifs_lost_seconds:rate2m{category="throttle"} > 0.1)
            < 2 * cgroup:ifs_spent_quota_seconds:rate2m
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.culprit_pod }}{{ $labels.culprit_namespace }}/{{ . }}{{ with $labels.culprit_container }}/{{ . }}{{ end }}{{ else }}{{ $labels.culprit }}{{ end }}
            spends a quota that it shares with
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            The victim is throttled for {{ $value | humanizeDuration }} a second on its account.
            Give the sibling a CPU limit of its own.

      # A database waits for its own I/O however healthy, so a neighbour needs a fifth.
      - alert: IfsDiskNeighbour
        expr: >-
          sum without (kind, via, inferred) (rate(ifs_culprit_seconds_total{
            kind="cgroup", category="iowait", background=""}[2m])) > 0.1
          >= ignoring (culprit, culprit_container, culprit_pod, culprit_namespace) group_left ()
            0.2 * cgroup_category:ifs_lost_seconds:rate2m{category="iowait"}
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.culprit_pod }}{{ $labels.culprit_namespace }}/{{ . }}{{ with $labels.culprit_container }}/{{ . }}{{ end }}{{ else }}{{ $labels.culprit }}{{ end }}
            keeps the disk of
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            busy on {{ $labels.instance }}
          description: >-
            The victim waits {{ $value | humanizeDuration }} a second behind this neighbour.
            Cap the neighbour's I/O, or separate their disks.

      - alert: IfsMemoryNeighbour
        expr: >-
          sum without (kind, via, inferred) (rate(ifs_culprit_seconds_total{
            kind="cgroup", category="memstall", background=""}[2m])) > 0.1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.culprit_pod }}{{ $labels.culprit_namespace }}/{{ . }}{{ with $labels.culprit_container }}/{{ . }}{{ end }}{{ else }}{{ $labels.culprit }}{{ end }}
            takes memory from
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            The victim stalls for {{ $value | humanizeDuration }} a second on its account.
            Limit the neighbour's memory, or protect the victim's.

      # A limit that others fill is their doing, and the alert above names them.
      - alert: IfsLimitTooTight
        expr: >-
          sum without (kind, via, inferred) (rate(ifs_culprit_seconds_total{
            kind="limit", category=~"memstall|iowait", background=""}[2m])) > 0.1
          >= ignoring (culprit, culprit_container, culprit_pod, culprit_namespace) group_left ()
            0.5 * cgroup_category:ifs_lost_seconds:rate2m
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if and $labels.pod (eq $labels.category "memstall") }}A memory limit{{ else }}{{ $labels.culprit }}{{ end }}
            holds back
            {{ with $labels.pod }}{{ $labels.namespace }}/{{ . }}{{ with $labels.container }}/{{ . }}{{ end }}{{ else }}{{ $labels.cgroup }}{{ end }}
            on {{ $labels.instance }}
          description: >-
            It stalls at that limit for {{ $value | humanizeDuration }} a second.
            '{{ if $labels.pod }}kubectl ifs{{ else }}ifstool{{ end }} explain' says what to raise.

      - alert: IfsSeriesDropped
        expr: ifs_export_dropped_series > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The exporter on {{ $labels.instance }} is at its series limit"
          description: >-
            {{ $value }} series are folded into cgroup="other".
            Raise --max-series or choose a shallower --level.
