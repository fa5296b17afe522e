// SPDX-License-Identifier: GPL-2.0-only
#include "report/parts.h"

#define BEGIN(name) ".pushsection .rodata\n.globl " name "\n" name ":\n"
#define FILE_AT(path) ".incbin \"" path "\"\n.byte 10\n"
#define END ".byte 0\n.popsection\n"

/* clang-format off */
__asm__(BEGIN("asset_style")
	FILE_AT(DYGRAPHS "/dygraph.min.css")
	FILE_AT("report/assets/report.css")
	END
	BEGIN("asset_dygraphs")
	FILE_AT(DYGRAPHS "/dygraph.min.js")
	END
	BEGIN("asset_script")
	FILE_AT("report/assets/units.js")
	FILE_AT("report/assets/charts.js")
	FILE_AT("report/assets/data.js")
	FILE_AT("report/assets/plot.js")
	FILE_AT("report/assets/view.js")
	FILE_AT("report/assets/cgroup.js")
	FILE_AT("report/assets/flows.js")
	FILE_AT("report/assets/ranking.js")
	FILE_AT("report/assets/node.js")
	FILE_AT("report/assets/page.js")
	END);
/* clang-format on */
