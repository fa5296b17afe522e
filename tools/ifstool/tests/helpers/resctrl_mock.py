#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""usage: resctrl_mock.py MOUNT_POINT

A FUSE model of resctrl's groups, after the rules in the kernel's
arch/x86/kernel/cpu/resctrl/rdtgroup.c, over the real threads of this machine.

Each group has two L3 domains. In each, a monitoring group moves 1 MB/s, and holds
1 MiB for each member. New threads start in the default group: nothing is
inherited, so a tool has to find them. Files under /mock steer and observe:

  free_rmids     how many more groups can be made; "busy" gives EBUSY
  word           if not empty, what the counters of domain 1 read
  reallocations  a line for each thread that changed its control group
  cpu.pressure   fails with EOPNOTSUPP, as PSI's files can when it is off
"""
import errno
import glob
import os
import stat
import sys
import time

from fusepy import FUSE, FuseOSError, Operations

EVENTS = ("llc_occupancy", "mbm_total_bytes")


def control_of(group):
    return group.split("/mon_groups/")[0]


class Resctrl(Operations):
    def __init__(self):
        self.groups = {"": time.monotonic()}
        self.placed = {}
        self.latest = {}  # a file's text, kept while it is read in pieces
        self.texts = {
            "/info/L3_MON/mon_features": "\n".join(EVENTS) + "\n",
            "/info/last_cmd_status": "ok\n",
            "/mock/free_rmids": "100",
            "/mock/word": "",
            "/mock/reallocations": "",
            "/mock/cpu.pressure": "",
        }

    def files(self):
        yield from self.texts
        for group in self.groups:
            yield f"{group}/tasks"
            if group == control_of(group):
                yield f"{group}/mon_groups/"
            for event in EVENTS:
                yield f"{group}/mon_data/mon_L3_00/{event}"
                yield f"{group}/mon_data/mon_L3_01/{event}"

    def members(self, group):
        for path in glob.glob("/proc/[0-9]*/task/*"):
            tid = int(os.path.basename(path))
            place = self.placed.get(tid, "")
            if group in (place, control_of(place)):
                yield tid

    def refuse(self, code, status):
        self.texts["/info/last_cmd_status"] = status + "\n"
        raise FuseOSError(code)

    def getattr(self, path, fh=None):
        for name in self.files():
            if name == path:
                return {"st_mode": stat.S_IFREG | 0o644, "st_nlink": 1}
            if name.startswith(path.rstrip("/") + "/"):
                return {"st_mode": stat.S_IFDIR | 0o755, "st_nlink": 2}
        raise FuseOSError(errno.ENOENT)

    def readdir(self, path, fh):
        top = path.rstrip("/") + "/"
        below = (name[len(top):] for name in self.files() if name.startswith(top))
        return sorted({name.split("/")[0] for name in below} - {""})

    def counter(self, group, name):
        if "mon_L3_01" in name and self.texts["/mock/word"].strip():
            return self.texts["/mock/word"].strip()
        if name.endswith("llc_occupancy"):
            return sum(place == group for place in self.placed.values()) << 20
        return int((time.monotonic() - self.groups[group]) * 1e6)

    def content(self, path):
        if path == "/mock/cpu.pressure":
            raise FuseOSError(errno.EOPNOTSUPP)
        if path in self.texts:
            return self.texts[path]
        if path.endswith("/tasks"):
            return "".join(f"{tid}\n" for tid in self.members(path[:-6]))
        return f"{self.counter(*path.split('/mon_data/'))}\n"

    def read(self, path, size, offset, fh):
        if not offset:
            self.latest[path] = self.content(path)
        return self.latest[path].encode()[offset:offset + size]

    def move(self, tid, group):
        before = control_of(self.placed.get(tid, ""))
        if not os.path.exists(f"/proc/{tid}"):
            self.refuse(errno.ESRCH, f"No task {tid}")
        if before != control_of(group):
            if group != control_of(group):
                self.refuse(errno.EINVAL, "Can't move task to different control group")
            self.texts["/mock/reallocations"] += f"{tid} {group}\n"
        self.placed[tid] = group

    def write(self, path, data, offset, fh):
        if path in self.texts:
            self.texts[path] = data.decode()
        elif path.endswith("/tasks") and data.strip().isdigit():
            self.move(int(data), path[:-6])
        else:
            raise FuseOSError(errno.EINVAL)
        return len(data)

    def truncate(self, path, length, fh=None):
        if path in self.texts:
            self.texts[path] = ""

    def mkdir(self, path, mode):
        free = self.texts["/mock/free_rmids"].strip()
        if free == "busy":
            self.refuse(errno.EBUSY, "Out of RMIDs")
        if not int(free):
            self.refuse(errno.ENOSPC, "Out of RMIDs")
        self.texts["/mock/free_rmids"] = str(int(free) - 1)
        self.groups[path] = time.monotonic()

    def rmdir(self, path):
        parent = control_of(path) if path != control_of(path) else ""
        for group in [g for g in self.groups if path in (g, control_of(g))]:
            del self.groups[group]
            self.placed = {t: parent if g == group else g for t, g in self.placed.items()}


FUSE(Resctrl(), sys.argv[1], foreground=True, nothreads=True, direct_io=True,
     attr_timeout=0, entry_timeout=0)
