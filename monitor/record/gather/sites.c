#include "monitor/record/gather/sites.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/privacy.h"

struct opened {
	struct binary_name key;
	struct binary *binary;
	bool tried;
};

struct code_address {
	struct {
		struct binary_name binary;
		uintptr_t address;
	} key;
	const struct word *site;
};

struct source_file {
	const struct word *key, *path;
};

struct source_name {
	const struct word *key, *name; /* the key is a path */
};

struct sites {
	struct run *run;
	struct map binaries, places, sources, source_names;
};

struct sites *sites_open(struct run *run)
{
	struct sites *sites = allocate(1, sizeof *sites);
	*sites = (struct sites){run, MAP_OF(struct opened), MAP_OF(struct code_address), MAP_OF(struct source_file),
				MAP_OF(struct source_name)};
	return sites;
}

void sites_close(struct sites *sites)
{
	MAP_EACH (&sites->binaries, struct opened, opened)
		binary_close(opened->binary);
	map_free(&sites->binaries);
	map_free(&sites->places);
	map_free(&sites->sources);
	map_free(&sites->source_names);
	free(sites);
}

struct binary *sites_binary(struct sites *sites, struct binary_name name)
{
	struct opened *opened = map_get(&sites->binaries, &name);
	if (opened->tried)
		return opened->binary;
	opened->tried = true;
	opened->binary = binary_open(name.path->text, word_text(name.build));
	if (!HAVE_DW)
		run_trouble(sites->run, "sites are only addresses: this aimsfs was built without libdw-dev");
	else if (!opened->binary && strchr(name.path->text, '/') && !is_system_file(name.path->text))
		run_trouble(sites->run, "%s is missing here or has changed, so its sites are only addresses",
			    name.path->text);
	return opened->binary;
}

/* NULL too if one library was loaded where another had been, as a line does not say which of them it is from. */
static const struct module *module_of(const struct part *part, uintptr_t address)
{
	const struct module *found = NULL;
	BUFFER_EACH (&part->modules, struct module, module) {
		if (address < module->start || address > module->end || !module->path)
			continue;
		if (found && address < found->end && (found->path != module->path || found->bias != module->bias))
			return NULL;
		found = module;
	}
	return found;
}

bool is_system_file(const char *path)
{
	if (starts_with(path, "/usr/"))
		return !starts_with(path, "/usr/src/") && !starts_with(path, "/usr/local/src/") &&
		       !starts_with(path, "/usr/users/") && !starts_with(path, "/usr/workspace/");
	return starts_with(path, "/lib/") || starts_with(path, "/lib64/") || strstr(path, "/lib/python3") ||
	       strstr(path, "/site-packages/") || is_system_header(path);
}

bool is_system_header(const char *path)
{
	return starts_with(path, "/usr/include/") || strstr(path, "/include/c++/") || strstr(path, "/lib/gcc/") ||
	       strstr(path, "/lib/clang/");
}

static const struct word *name_source(struct sites *sites, const char *path)
{
	char *resolved = realpath(path, NULL);
	const struct word *whole = word_of(resolved ? resolved : path), *name = NULL;
	free(resolved);
	for (const char *start = path + strlen(path); !name && start > path;) {
		while (--start > path && start[-1] != '/')
			;
		const struct word *ending = word_of(start);
		struct source_file *source = map_get(&sites->sources, &ending);
		source->path = source->path ? source->path : whole;
		name = source->path == whole || start == path ? ending : NULL;
	}
	return name;
}

const struct word *source_named(struct sites *sites, const char *path)
{
	const struct word *key = word_of(path);
	struct source_name *known = map_get(&sites->source_names, &key);
	return known->name = known->name ?: name_source(sites, path);
}

const struct word *site_at_line(struct sites *sites, const struct word *file, int line)
{
	return word_format("%s:%d", word_text(source_named(sites, file->text)), line);
}

const struct word *site_by_symbol(struct sites *sites, struct binary_name name, uintptr_t address)
{
	uintptr_t offset;
	const struct word *function = binary_function(sites_binary(sites, name), address - 1, &offset);
	return function ? word_format("%s+0x%" PRIxPTR, function->text, offset + 1)
			: word_format("%s+0x%" PRIxPTR, basename(name.path->text), address);
}

const struct word *site_of(struct sites *sites, const struct part *part, uintptr_t address)
{
	const struct module *module = address ? module_of(part, address) : NULL;
	if (!module)
		return address ? word_format("unknown+0x%" PRIxPTR, address) : NULL;
	struct binary_name name = {module->path, module->build};
	address -= module->bias;
	struct code_address *place = map_get(&sites->places, &(struct code_address){.key = {name, address}});
	if (place->site)
		return place->site;
	int line;
	const struct word *file = binary_line(sites_binary(sites, name), address - 1, &line);
	return place->site = file ? site_at_line(sites, file, line) : site_by_symbol(sites, name, address);
}

static int attach(struct writer *writer, const struct source_file *source)
{
	struct stat status;
	int fd = open(source->path->text, O_RDONLY | O_NONBLOCK | O_CLOEXEC), result = 0;
	if (fd < 0)
		return 0;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= ATTACHMENT_MAX) {
		privacy_note(fd);
		char *text = allocate((size_t)status.st_size, 1);
		if (read_fully(fd, text, (size_t)status.st_size, 0))
			result = writer_attach(writer, word_format("source/%s", source->key->text)->text, text,
					       (size_t)status.st_size);
		free(text);
	}
	close(fd);
	return result;
}

int sources_attach(struct sites *sites, struct writer *writer, size_t *done)
{
	for (; *done < sites->sources.count; ++*done) {
		const struct source_file *source = &BUFFER_ITEMS(&sites->sources.items, struct source_file)[*done];
		if (!is_system_file(source->path->text) && attach(writer, source) < 0)
			return -1;
	}
	return 0;
}
