/* SPDX-License-Identifier: GPL-2.0-only */
/* The files in assets/, and dygraphs, as strings. */
#ifndef REPORT_ASSETS_H
#define REPORT_ASSETS_H

extern const char asset_style[], asset_dygraphs[], asset_script[];

#endif
