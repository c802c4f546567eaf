#include "pid1/usage.h"

#include <dirent.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum {
	INODE_BYTES = 1024,
};

static const long long disk_limit = 2LL * PID1_FILE_LIMIT_MIB * 1024 * 1024;

static long long disk_free(void)
{
	struct statfs disk;

	if (statfs("/desk", &disk) < 0)
		return 0;
	return (long long)disk.f_bfree * disk.f_bsize + (long long)disk.f_ffree * 4 * INODE_BYTES;
}

Limits usage_begin(long long memory, long long processes)
{
	return (Limits){ .memory = memory,
			 .processes = processes,
			 .disk_free = disk_free(),
			 .started = time(NULL) - 1 };
}

static long long number_after(const char *status, const char *label)
{
	const char *found = strstr(status, label);

	return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

static void add_process(const char *pid, long long *memory, long long *threads)
{
	char path[300], status[8192];

	snprintf(path, sizeof(path), "/proc/%s/status", pid);

	FILE *file = fopen(path, "re");

	if (!file)
		return;
	status[fread(status, 1, sizeof(status) - 1, file)] = '\0';
	fclose(file);
	*threads += number_after(status, "\nThreads:");
	*memory += 1024 * (number_after(status, "\nRssAnon:") +
			   number_after(status, "\nRssShmem:") + number_after(status, "\nVmSwap:"));
}

/* /scratch is memory unless it is kept; a kept one shares its file system with /desk. */
static long long memory_in_files(void)
{
	static const char *const folders[] = { "/tmp", "/out", "/dev", "/scratch" };
	struct stat desk = { 0 }, status;
	long long bytes = 0;

	stat("/desk", &desk);
	for (size_t i = 0; i < sizeof(folders) / sizeof(*folders); i++) {
		struct statfs use;

		if (statfs(folders[i], &use) == 0 && use.f_type == TMPFS_MAGIC &&
		    stat(folders[i], &status) == 0 && status.st_dev != desk.st_dev)
			bytes += (long long)(use.f_blocks - use.f_bfree) * use.f_bsize +
				 (long long)(use.f_files - use.f_ffree) * INODE_BYTES;
	}
	return bytes;
}

/* Others write to the disk too, so its free space only says when it is worth counting. */
static bool fills_disk(const Limits *limits)
{
	if (limits->disk_free - disk_free() <= disk_limit)
		return false;

	FTS *files =
		fts_open((char *[]){ "/desk", "/scratch", NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	long long written = files ? 0 : disk_limit;

	for (FTSENT *file; files && written < disk_limit && (file = fts_read(files));) {
		if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR)
			written = disk_limit;
		else if (file->fts_info != FTS_NS && file->fts_statp->st_ctime >= limits->started)
			written += file->fts_statp->st_blocks * 512 + 4 * INODE_BYTES;
	}
	if (files)
		fts_close(files);
	return written >= disk_limit;
}

Pid1Event usage_excess(const Limits *limits)
{
	long long memory = memory_in_files(), threads = 0;
	DIR *processes = opendir("/proc");

	if (!processes)
		return PID1_OVER_PROCESSES;
	for (const struct dirent *entry;
	     threads <= limits->processes && (entry = readdir(processes));)
		if (strtol(entry->d_name, NULL, 10) > 1)
			add_process(entry->d_name, &memory, &threads);
	closedir(processes);
	if (threads > limits->processes)
		return PID1_OVER_PROCESSES;
	if (memory > limits->memory)
		return PID1_OVER_MEMORY;
	return fills_disk(limits) ? PID1_OVER_DISK : PID1_READY;
}
