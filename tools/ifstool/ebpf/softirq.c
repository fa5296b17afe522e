// SPDX-License-Identifier: GPL-2.0-only
#include "ebpf/softirq.h"

#include "bpf_progs/shared.h"
#include "ebpf/tracer.h"
#include "softirq.skel.h"

struct host_softirqs {
	struct softirq_bpf *bpf;
	struct attachments links;
	int nr_cpus;
	struct softirq_cpu cpu[];
};

static int start(struct host_softirqs *host, struct reason *why)
{
	struct softirq_bpf *bpf = softirq_bpf__open();
	int err;

	host->bpf = bpf;
	if (!bpf)
		return no_memory(why);
	err = attach_load(bpf->skeleton, why);
	if (err)
		return err;
	err = attach_hardirqs(&host->links, bpf->progs.ifs_host_irq_in,
			      bpf->progs.ifs_host_irq_in,
			      bpf->progs.ifs_host_irq_out);
	if (!err)
		err = attach_pair(&host->links, bpf->progs.ifs_host_soft_in,
				  "softirq_entry", bpf->progs.ifs_host_soft_out,
				  "softirq_exit");
	return reason_if(why, err, "cannot attach to the irq tracepoints: %m");
}

int host_softirqs_open(struct host_softirqs **out, struct reason *why)
{
	int err = attach_prepare(why);
	struct host_softirqs *host;
	int nr_cpus;

	if (err)
		return err;
	nr_cpus = libbpf_num_possible_cpus();
	if (nr_cpus < 0)
		return reason_set(why, nr_cpus, "cannot count the CPUs: %m");
	host = calloc(1, sizeof(*host) + nr_cpus * sizeof(*host->cpu));
	if (!host)
		return no_memory(why);
	host->nr_cpus = nr_cpus;
	err = start(host, why);
	if (err)
		host_softirqs_close(host);
	else
		*out = host;
	return err;
}

int host_softirqs_read(struct host_softirqs *host, unsigned int vectors,
		       uint64_t *ns)
{
	__u32 only = 0;
	int err = bpf_map__lookup_elem(host->bpf->maps.cpus, &only,
				       sizeof(only), host->cpu,
				       host->nr_cpus * sizeof(*host->cpu), 0);

	*ns = 0;
	for (int cpu = 0; cpu < host->nr_cpus; cpu++)
		for (int vector = 0; vector < TRACER_SOFTIRQS; vector++)
			if (vectors & 1U << vector)
				*ns += host->cpu[cpu].total_ns[vector];
	return err;
}

void host_softirqs_close(struct host_softirqs *host)
{
	if (!host)
		return;
	attach_close(&host->links);
	softirq_bpf__destroy(host->bpf);
	free(host);
}
