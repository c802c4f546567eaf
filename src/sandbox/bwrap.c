#include "sandbox/bwrap.h"

#include "base/process.h"
#include "sandbox/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_PROGRAMS "/reeve/"

static const char *const system_folders[] = {
	"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"
};

static void add_number(GStrvBuilder *command, gint64 number)
{
	char text[24];

	g_snprintf(text, sizeof(text), "%" G_GINT64_FORMAT, number);
	g_strv_builder_add(command, text);
}

static void add_system(GStrvBuilder *command)
{
	for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++) {
		const char *path = system_folders[i];
		g_autofree char *target = g_file_read_link(path, NULL);

		if (target)
			g_strv_builder_add_many(command, "--symlink", target, path, NULL);
		else
			g_strv_builder_add_many(command, "--ro-bind-try", path, path, NULL);
	}
	g_strv_builder_add_many(command, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
				"--tmpfs", "/out", NULL);
}

/* An office or a secret kept under /usr/local must not come along with the system. */
static void hide(GStrvBuilder *command, const char *folder)
{
	g_autofree char *real = folder ? realpath(folder, NULL) : NULL;

	for (size_t i = 0; real && i < G_N_ELEMENTS(system_folders); i++)
		if (g_str_has_prefix(real, system_folders[i]) &&
		    real[strlen(system_folders[i])] == '/')
			g_strv_builder_add_many(command, "--tmpfs", real, "--remount-ro", real,
						NULL);
}

static bool add_mount(GStrvBuilder *command, const Mount *mount, GArray *fds, GError **error)
{
	static const char *const options[] = {
		[MOUNT_READ] = "--ro-bind",	 [MOUNT_WRITE] = "--bind",
		[MOUNT_MEMORY] = "--tmpfs",	 [MOUNT_FOLDER] = "--dir",
		[MOUNT_TEXT] = "--ro-bind-data",
	};

	g_strv_builder_add(command, options[mount->kind]);
	if (mount->kind == MOUNT_TEXT) {
		Fd content = process_memory_file(mount->from, error);

		if (content < 0)
			return false;
		add_number(command, PID1_SOCKET + fds->len);
		g_array_append_val(fds, content);
	} else if (mount->from) {
		g_strv_builder_add(command, mount->from);
	}
	g_strv_builder_add(command, mount->to);
	return true;
}

static bool add_own_program(GStrvBuilder *command, const char *name, GError **error)
{
	g_autofree char *outside = process_sibling(name);
	g_autofree char *inside = g_strconcat(OWN_PROGRAMS, name, NULL);

	g_strv_builder_add_many(command, "--ro-bind", outside, inside, NULL);
	return access(outside, X_OK) == 0 ||
	       fail_errno(error, "find %s, which is installed beside reeve", outside);
}

GStrv bwrap_command(const SandboxSpec *spec, GArray *fds, GError **error)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_autofree char *bwrap = g_find_program_in_path("bwrap");
	g_autofree char *config = g_build_filename(g_get_user_config_dir(), "reeve", NULL);
	g_autofree char *state = g_build_filename(g_get_user_state_dir(), "reeve", NULL);
	g_autofree char *program =
		g_strconcat(spec->is_reeves ? OWN_PROGRAMS : "", spec->argv[0], NULL);

	if (!bwrap) {
		error_set(error, ERROR_FAILED,
			  "bwrap is not on PATH; install the package bubblewrap");
		return NULL;
	}
	/* No "-try" forms: a namespace that cannot be had must stop the run. */
	g_strv_builder_add_many(command, bwrap, "--unshare-user", "--unshare-pid", "--unshare-net",
				"--unshare-ipc", "--unshare-uts", "--hostname", "reeve",
				"--cap-drop", "ALL", "--die-with-parent", "--new-session",
				"--as-pid-1", NULL);
	add_system(command);
	hide(command, spec->private);
	hide(command, config);
	hide(command, state);
	for (size_t i = 0; i < spec->mount_count; i++)
		if (!add_mount(command, &spec->mounts[i], fds, error))
			return NULL;
	if (!add_own_program(command, "reeve-pid1", error) ||
	    (spec->is_reeves && !add_own_program(command, spec->argv[0], error)))
		return NULL;
	g_strv_builder_add_many(command, "--remount-ro", "/", "--chdir",
				spec->folder ? spec->folder : "/", OWN_PROGRAMS "reeve-pid1", NULL);
	add_number(command, spec->memory);
	add_number(command, spec->processes);
	g_strv_builder_add_many(command, spec->gateway ? "gateway" : "none", program, NULL);
	g_strv_builder_addv(command, (const char **)spec->argv + 1);
	return g_strv_builder_end(command);
}

GStrv bwrap_environment(const SandboxSpec *spec)
{
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();

	g_strv_builder_add_many(env, "PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/scratch",
				"LANG=C.UTF-8", NULL);
#ifdef __SANITIZE_ADDRESS__
	/* The leak check needs ptrace, which the sandbox refuses. */
	g_strv_builder_add(env, "ASAN_OPTIONS=detect_leaks=0");
#endif
	if (spec->env)
		g_strv_builder_addv(env, (const char **)spec->env);
	return g_strv_builder_end(env);
}

const char *bwrap_cure(const char *complaint)
{
	if (strstr(complaint, "RTM_NEWADDR") || strstr(complaint, "uid map"))
		return "AppArmor restricts user namespaces here, as on Ubuntu 24.04; give bwrap a "
		       "profile that allows userns (docs/operations.md has it)";
	if (strstr(complaint, "mount proc"))
		return "this container masks parts of /proc; start it with --security-opt "
		       "systempaths=unconfined (Docker) or --security-opt unmask=ALL (Podman)";
	if (strstr(complaint, "namespace"))
		return "allow user namespaces: sysctl user.max_user_namespaces and "
		       "kernel.unprivileged_userns_clone, or the container's seccomp profile";
	return "docs/operations.md lists what bubblewrap needs";
}
