/* Numbers that the kernel offers under /proc/sys and /sys. */
#pragma once

long kernel_setting(const char *path, long otherwise);
