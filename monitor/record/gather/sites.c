#include "monitor/record/gather/sites.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/privacy.h"
#include "monitor/record/gather/binary.h"

struct opened {
	struct {
		const struct word *path, *build;
	} key;
	struct binary *binary;
	bool tried;
};

struct code_address {
	struct {
		const struct word *path, *build;
		uintptr_t address;
	} key;
	const struct word *site, *function;
};

struct source_file {
	const struct word *key, *path;
};

struct sites {
	struct run *run;
	struct map binaries, places, sources;
};

struct sites *sites_open(struct run *run)
{
	struct sites *sites = allocate(1, sizeof *sites);
	*sites = (struct sites){run, MAP_OF(struct opened), MAP_OF(struct code_address), MAP_OF(struct source_file)};
	return sites;
}

void sites_close(struct sites *sites)
{
	MAP_EACH (&sites->binaries, struct opened, opened)
		binary_close(opened->binary);
	map_free(&sites->binaries);
	map_free(&sites->places);
	map_free(&sites->sources);
	free(sites);
}

static struct binary *binary_of(struct sites *sites, const struct code_address *place)
{
	struct opened *opened = map_get(&sites->binaries, &place->key);
	if (opened->tried)
		return opened->binary;
	opened->tried = true;
	opened->binary = binary_open(place->key.path->text, word_text(place->key.build));
	if (!HAVE_DW)
		run_trouble(sites->run, "sites are only addresses: this aimsfs was built without libdw-dev");
	else if (!opened->binary && strchr(place->key.path->text, '/'))
		run_trouble(sites->run, "%s is missing here or has changed, so its sites are only addresses",
			    place->key.path->text);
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

bool is_in_monitor(const struct part *part, uintptr_t address)
{
	const struct module *module = module_of(part, address);
	return module && strcmp(basename(module->path->text), LIBRARY_NAME) == 0;
}

static struct code_address *place_of(struct sites *sites, const struct part *part, uintptr_t address)
{
	const struct module *found = module_of(part, address);
	if (!found)
		return NULL;
	return map_get(&sites->places,
		       &(struct code_address){.key = {found->path, found->build, address - found->bias}});
}

static const struct word *bare_address(const struct code_address *place, uintptr_t address)
{
	return place ? word_format("%s+0x%" PRIxPTR, basename(place->key.path->text), place->key.address)
		     : word_format("unknown+0x%" PRIxPTR, address);
}

const struct word *source_named(struct sites *sites, const char *path)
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

const struct word *site_of(struct sites *sites, const struct part *part, uintptr_t address)
{
	if (!address)
		return NULL;
	struct code_address *place = place_of(sites, part, address);
	if (!place || place->site)
		return place ? place->site : bare_address(NULL, address);
	struct binary *binary = binary_of(sites, place);
	uintptr_t call = place->key.address - 1, offset;
	int line;
	const struct word *found = binary_line(binary, call, &line);
	if (found)
		return place->site = word_format("%s:%d", word_text(source_named(sites, found->text)), line);
	found = binary_function(binary, call, &offset);
	return place->site =
		       found ? word_format("%s+0x%" PRIxPTR, found->text, offset + 1) : bare_address(place, address);
}

const struct word *function_of(struct sites *sites, const struct part *part, uintptr_t address)
{
	struct code_address *place = place_of(sites, part, address);
	uintptr_t offset;
	if (place && !place->function)
		place->function = binary_function(binary_of(sites, place), place->key.address, &offset);
	return place && place->function ? place->function : bare_address(place, address);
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

int sources_attach(struct sites *sites, struct writer *writer)
{
	MAP_EACH (&sites->sources, struct source_file, source)
		if (attach(writer, source) < 0)
			return -1;
	return 0;
}
