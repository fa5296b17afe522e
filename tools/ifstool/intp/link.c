// SPDX-License-Identifier: GPL-2.0-only
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "intp/backend.h"

struct link_request {
	int namespace_fd;
	struct ifreq request;
	struct link link;
};

static struct link from_sysfs(const char *name)
{
	struct link link = {
		.physical = !access(
			sysroot_path("/sys/class/net/%s/device", name).s, F_OK),
	};
	uint64_t speed;

	/* Unknown reads as -1, or fails. */
	if (!file_read_u64(sysroot_path("/sys/class/net/%s/speed", name).s,
			   &speed))
		link.bytes_per_s = link_bytes_per_s(speed);
	return link;
}

/* Bridges, VLANs and tunnels put a placeholder there. */
static bool is_bus_address(const char *text)
{
	return *text && strcmp(text, "N/A") != 0 && strcmp(text, "tun") != 0 &&
	       strcmp(text, "tap") != 0;
}

/* Runs in a thread of its own, which ends inside the namespace. */
static void *ask_driver(void *arg)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };
	struct link_request *query = arg;
	int fd;

	if (setns(query->namespace_fd, CLONE_NEWNET))
		return NULL;
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return NULL;
	query->request.ifr_data = (void *)&settings;
	if (!ioctl(fd, SIOCETHTOOL, &query->request))
		query->link.bytes_per_s =
			link_bytes_per_s(ethtool_cmd_speed(&settings));
	query->request.ifr_data = (void *)&driver;
	if (!ioctl(fd, SIOCETHTOOL, &query->request))
		query->link.physical = is_bus_address(driver.bus_info);
	close(fd);
	return NULL;
}

struct link link_query(pid_t tid, const char *name)
{
	struct link_request query = {};
	pthread_t thread;

	if (!tid)
		return from_sysfs(name);
	query.namespace_fd = open(sysroot_path("/proc/%d/ns/net", tid).s,
				  O_RDONLY | O_CLOEXEC);
	if (query.namespace_fd < 0)
		return query.link;
	snprintf(query.request.ifr_name, IFNAMSIZ, "%s", name);
	if (!pthread_create(&thread, NULL, ask_driver, &query))
		pthread_join(thread, NULL);
	close(query.namespace_fd);
	return query.link;
}
