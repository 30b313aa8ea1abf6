/* An image keeps its number when it is unloaded and comes again, wherever that is. */
#include "monitor/guest/stacks/images.h"

#include <link.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/probe.h"

uint32_t images_epoch = 1;
uint8_t image_roles[IMAGES_MAX];

static struct image images[IMAGES_MAX];
static uint64_t identities[IMAGES_MAX], last_seen[IMAGES_MAX];
static unsigned image_count = FIRST_IMAGE;
static uint64_t changes_seen; /* the loader's count of loads and unloads */

bool image_at(uintptr_t address, struct image *found)
{
	unsigned count = __atomic_load_n(&image_count, __ATOMIC_ACQUIRE);
	for (const struct image *image = images + FIRST_IMAGE; image < images + count; image++) {
		uintptr_t end = __atomic_load_n(&image->end, __ATOMIC_ACQUIRE);
		if (address >= end || address < image->start)
			continue;
		*found = *image;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (__atomic_load_n(&image->end, __ATOMIC_RELAXED) == end)
			return true;
	}
	return false;
}

static struct image image_of(const struct dl_phdr_info *info)
{
	struct image image = {.start = UINTPTR_MAX, .bias = info->dlpi_addr};
	for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
		uintptr_t start = info->dlpi_addr + header->p_vaddr;
		if (header->p_type == PT_GNU_EH_FRAME)
			image.frame_table = start;
		if (header->p_type == PT_LOAD && header->p_flags & PF_X) {
			image.start = LESSER(image.start, start);
			image.end = GREATER(image.end, start + header->p_memsz);
		}
	}
	return image;
}

static void withdraw(struct image *image)
{
	if (!image->end)
		return;
	__atomic_store_n(&image->end, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&images_epoch, images_epoch + 1 ?: 1, __ATOMIC_RELEASE);
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

static void publish(struct image *image, struct image loaded)
{
	if (image->end == loaded.end && image->bias == loaded.bias)
		return;
	withdraw(image);
	image->start = loaded.start;
	image->bias = loaded.bias;
	image->frame_table = loaded.frame_table;
	__atomic_store_n(&image->end, loaded.end, __ATOMIC_RELEASE);
}

static enum image_role role_of(const char *path, struct image image)
{
	if (*path && (uintptr_t)role_of - image.start < image.end - image.start)
		return IMAGE_OF_MONITOR;
	return strstr(path, MPI4PY_FOLDER) ? IMAGE_OF_INTERPRETER : IMAGE_ORDINARY;
}

static int take_image(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	struct image loaded = image_of(info);
	struct build_id build = module_build_id(info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
	uint64_t identity = hash_text(hash_text(loaded.end - loaded.start, info->dlpi_name), build.hex);
	unsigned number = FIRST_IMAGE;
	while (number < image_count && (identities[number] != identity || last_seen[number] == changes_seen))
		number++;
	if (number == IMAGES_MAX || !loaded.end)
		return 0;
	if (number == image_count) {
		char *path = module_real_path(info->dlpi_name);
		note_text(path ?: info->dlpi_name, "image %u %s", number, build.hex);
		images[number] = (struct image){.number = number};
		identities[number] = identity;
		image_roles[number] = role_of(*info->dlpi_name && path ? path : info->dlpi_name, loaded);
		free(path);
		__atomic_store_n(&image_count, number + 1, __ATOMIC_RELEASE);
	}
	last_seen[number] = changes_seen;
	publish(&images[number], loaded);
	return 0;
}

/* This runs inside dl_iterate_phdr, whose lock is recursive and keeps two of them apart. */
static int refresh(struct dl_phdr_info *first, size_t size, void *changed)
{
	(void)size;
	uint64_t changes = first->dlpi_adds + first->dlpi_subs + 1;
	if (changes == changes_seen)
		return 1;
	changes_seen = changes;
	dl_iterate_phdr(take_image, NULL);
	for (unsigned number = FIRST_IMAGE; number < image_count; number++)
		if (last_seen[number] != changes)
			withdraw(&images[number]);
	return *(bool *)changed = true;
}

bool images_refresh(void)
{
	KEEP_ERRNO;
	bool changed = false;
	dl_iterate_phdr(refresh, &changed);
	return changed;
}

void images_forget(void)
{
	image_count = FIRST_IMAGE;
	changes_seen = 0;
	images_epoch++;
}
