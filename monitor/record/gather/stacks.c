#include "monitor/record/gather/stacks.h"

#include "monitor/base/jobs.h"
#include "monitor/record/gather/gaps.h"
#include "monitor/record/gather/marks.h"
#include "monitor/trace/event/sample.h"

enum { PARTS_A_ROUND = 64 };

/* A path as its process numbered it. */
struct part_path {
	uint64_t key;
	uint64_t parent, frame;
	uint32_t number; /* the trace's, once it is resolved; 0 for start-up frames */
	bool is_defined, is_resolved, has_calls;
	struct placed_path of_calls;
};

struct python_code {
	uint64_t key;
	const struct word *routine, *file;
};

/* Where samples found the program. */
struct sampled_leaf {
	struct leaf_key {
		uint64_t path, frame;
	} key;
	int64_t sampled;
	struct placed_path placed;
};

struct stream_survey {
	struct part_stacks *stacks;
	struct stream_stretch stretch;
	int32_t own_thread; /* for those without a track, or NONE */
	uint64_t period;
	bool has_samples, has_idle;
	struct stream_record last; /* with its offset, and the time before it */
	uint64_t last_offset;
	int64_t last_time;
};

static uint64_t frame_in(const uint64_t *fields)
{
	return frame_make(fields[0] % IMAGES_MAX, frame_offset(fields[1]));
}

static struct leaf_key leaf_in(const struct stream_record *sample)
{
	return (struct leaf_key){sample->fields[2], frame_in(sample->fields + 3)};
}

static void end_stretch(struct stream_survey *survey, uint64_t end)
{
	struct stream_stretch *stretch = &survey->stretch;
	stretch->end = end;
	if (survey->has_samples && stretch->thread == NONE) {
		if (survey->own_thread == NONE && survey->stacks->threads < THREADS_MAX)
			survey->own_thread = survey->stacks->threads++;
		stretch->thread = survey->own_thread;
	}
	if (survey->has_samples && stretch->thread != NONE)
		*BUFFER_PUSH(&survey->stacks->stretches, struct stream_stretch) = *stretch;
	*stretch = (struct stream_stretch){NONE, stretch->stream, end, end};
	survey->has_samples = false;
}

static void define_path(struct part_stacks *stacks, const uint64_t *fields)
{
	struct part_path *path = map_get(&stacks->nodes, fields);
	path->parent = fields[1];
	path->frame = frame_in(fields + 2);
	path->is_defined = path->parent < path->key && path->key > PATH_CUT;
}

static void define_code(struct part_stacks *stacks, const struct stream_record *record)
{
	struct python_code *code = map_get(&stacks->codes, record->fields);
	size_t length = record->fields[1], name = strnlen(record->text, length), file = LESSER(name + 1, length);
	code->routine = word_intern(record->text, name);
	code->file = word_intern(record->text + file, strnlen(record->text + file, length - file));
}

static void take_record(struct stream_survey *survey, const struct stream_record *record, uint64_t offset)
{
	struct part_stacks *stacks = survey->stacks;
	const uint64_t *fields = record->fields;
	survey->has_samples |= record_is_timed(record->kind);
	survey->has_idle |= record->kind == RECORD_IDLE;
	if (record->kind == RECORD_THREAD) {
		end_stretch(survey, offset);
		survey->period = fields[0];
	} else if (record->kind == RECORD_TRACK) {
		bool is_known = fields[0] < (uint64_t)stacks->part->threads;
		survey->stretch.thread = is_known ? (int32_t)fields[0] : survey->stretch.thread;
		stacks->is_stale |= !is_known;
	} else if (record->kind == RECORD_PATH) {
		define_path(stacks, fields);
	} else if (record->kind == RECORD_CALLS) {
		((struct part_path *)map_get(&stacks->nodes, fields))->has_calls = true;
	} else if (record->kind == RECORD_CODE) {
		define_code(stacks, record);
	} else if (record->kind == RECORD_GAP) {
		*BUFFER_PUSH(&stacks->gaps, struct period) = (struct period){(int64_t)fields[0], (int64_t)fields[1]};
	} else if (record->kind == RECORD_SAMPLE) {
		struct leaf_key key = leaf_in(record);
		((struct sampled_leaf *)map_get(&stacks->leaves, &key))->sampled +=
			nanoseconds_of(fields[1], survey->period);
	}
}

/* A process that is short of room writes its stream anew, and then the last record is no longer in its place. */
static bool finds_last_record(const struct stream_survey *survey, struct stream_reader *reader)
{
	struct stream_record record;
	reader->time = survey->last_time;
	return stream_reader_next(reader, &record) && record.kind == survey->last.kind &&
	       memcmp(record.fields, survey->last.fields, record_field_counts[record.kind] * sizeof *record.fields) ==
		       0;
}

/* The stretch at its end may go on, and is then listed anew. */
static void read_stream(struct stream_survey *survey)
{
	struct part_stacks *stacks = survey->stacks;
	struct stream_reader *reader =
		stream_reader_open(stacks->part, survey->stretch.stream, survey->last_offset, UINT64_MAX);
	stacks->is_stale |= survey->stretch.end && !finds_last_record(survey, reader);
	struct stream_record record;
	int64_t time = reader->time;
	for (uint64_t offset = reader->offset; stream_reader_next(reader, &record);
	     offset = reader->offset, time = reader->time) {
		take_record(survey, &record, offset);
		survey->last = record;
		survey->last_offset = offset;
		survey->last_time = time;
	}
	survey->stretch.end = reader->offset;
	struct stream_survey ended = *survey;
	end_stretch(&ended, reader->offset);
	survey->own_thread = ended.own_thread;
	stream_reader_close(reader);
}

static int by_thread(const void *a, const void *b)
{
	const struct stream_stretch *x = a, *y = b;
	return ORDER(x->thread, y->thread) ?: ORDER(x->stream, y->stream) ?: ORDER(x->offset, y->offset);
}

static void drop_open_stretches(struct part_stacks *stacks)
{
	struct stream_stretch *kept = BUFFER_ITEMS(&stacks->stretches, struct stream_stretch);
	size_t count = 0;
	BUFFER_EACH (&stacks->stretches, struct stream_stretch, stretch)
		if (stretch->offset !=
		    BUFFER_ITEMS(&stacks->surveys, struct stream_survey)[stretch->stream].stretch.offset)
			kept[count++] = *stretch;
	stacks->stretches.length = count * sizeof *kept;
}

/* Whether they have time off the processor. */
static bool read_streams(struct part_stacks *stacks)
{
	bool has_idle = false;
	drop_open_stretches(stacks);
	for (int stream = (int)BUFFER_COUNT(&stacks->surveys, struct stream_survey); stream < stacks->part->streams;
	     stream++)
		*BUFFER_PUSH(&stacks->surveys, struct stream_survey) =
			(struct stream_survey){stacks, {NONE, stream, 0, 0}, .own_thread = NONE};
	BUFFER_EACH (&stacks->surveys, struct stream_survey, survey) {
		read_stream(survey);
		has_idle |= survey->has_idle;
	}
	BUFFER_SORT(&stacks->stretches, struct stream_stretch, by_thread);
	return has_idle;
}

/* What a frame stands for. Its frames are good until the next is asked for. */
struct expanded {
	const struct named_frame *frames;
	struct named_place place;
	struct named_frame only;
	bool is_native;
};

static void expand(const struct part_stacks *stacks, uint64_t frame, const char *unknown, struct expanded *out)
{
	struct frame_namer *namer = &stacks->paths->namer;
	uint64_t image = frame_image(frame), offset = frame_offset(frame) & ~FRAME_IS_BODY,
		 number = offset >> PYTHON_LINE_BITS;
	const struct part_image *file = map_find(&stacks->part->images, &image);
	const struct python_code *code = image == IMAGE_PYTHON ? map_find(&stacks->codes, &number) : NULL;
	*out = (struct expanded){&out->only, {.count = 1}, {.routine = word_of(unknown)}, false};
	if (code && code->routine && code->file) {
		out->only = frame_in_python(namer, code->routine, code->file, offset & ((1 << PYTHON_LINE_BITS) - 1));
		out->place.has_lines = true;
	} else if (file && file->name.path) {
		out->place = *place_in_binary(namer, file->name, image == FIRST_IMAGE, offset);
		out->frames = frames_of_place(namer, &out->place);
		out->is_native = true;
	}
}

static uint32_t extend(struct call_paths *paths, uint32_t parent, const struct named_frame *frames, int count)
{
	for (int i = 0; i < count; i++)
		parent = call_path_below(paths, parent, frames[i]);
	return parent;
}

static const struct part_path *defined_path(const struct part_stacks *stacks, uint64_t key)
{
	const struct part_path *path = map_find(&stacks->nodes, &key);
	return path && path->is_defined ? path : NULL;
}

/* A routine that ends in a region jumps to the runtime, and then the path ends in its caller, which keeps its line. */
static uint32_t move_to_body(struct call_paths *paths, uint32_t number, const struct expanded *body)
{
	if (!number || !body->place.has_lines)
		return number;
	const struct trace_path *path = call_path_at(paths, number);
	struct named_frame frame = path->key.frame;
	if (frame.routine != body->frames->routine)
		return number;
	frame.site = body->frames->site;
	return call_path_below(paths, (uint32_t)path->key.parent, frame);
}

/* The outermost frame of a whole stack is _start or clone, and the C library's follow it. */
static uint32_t resolve(struct part_stacks *stacks, uint64_t key, int depth)
{
	struct part_path *path = (struct part_path *)defined_path(stacks, key);
	stacks->is_stale |= !path && key > PATH_CUT;
	if (!path || depth > 2 * WALK_FRAMES_MAX)
		return key ? call_path_cut(stacks->paths) : 0;
	if (path->is_resolved)
		return path->number;
	uint32_t parent = resolve(stacks, path->parent, depth + 1);
	struct expanded own;
	expand(stacks, path->frame, ROUTINE_CUT, &own);
	bool starts_up = !parent && own.is_native && (!path->parent || own.place.may_start_up);
	path->is_resolved = true;
	if (path->frame & FRAME_IS_BODY)
		return path->number = move_to_body(stacks->paths, parent, &own);
	return path->number = starts_up ? 0 : extend(stacks->paths, parent, own.frames, own.place.count);
}

/* The call's own file is named first, and so gets the shortest name. If main has jumped to the call, only a start-up
 * frame is left to be its site. */
static struct placed_path place_calls(struct part_stacks *stacks, const struct part_path *path)
{
	struct expanded own;
	expand(stacks, path->frame, ROUTINE_CUT, &own);
	uint32_t number = resolve(stacks, path->key, 0);
	if (!number) {
		expand(stacks, path->frame, ROUTINE_CUT, &own);
		number = extend(stacks->paths, 0, own.frames, own.place.count);
	}
	return (struct placed_path){number, call_path_at(stacks->paths, number)->key.frame.site};
}

/* The frame that a sample counts for: `pow`, and not the nameless code that it calls. */
static struct leaf_key owner_of_leaf(const struct part_stacks *stacks, struct leaf_key leaf)
{
	for (const struct part_path *caller; (caller = defined_path(stacks, leaf.path));) {
		struct expanded own;
		expand(stacks, leaf.frame, "(unknown)", &own);
		if (!own.place.is_passage &&
		    !(own.place.is_helper && frame_image(caller->frame) == frame_image(leaf.frame)))
			break;
		leaf = (struct leaf_key){caller->parent, caller->frame};
	}
	return leaf;
}

/* What is inlined from a system header, such as a vector's [], is part of the line that uses it. */
static struct placed_path place_leaf(struct part_stacks *stacks, struct leaf_key leaf)
{
	struct expanded own;
	uint32_t parent = resolve(stacks, leaf.path, 0);
	expand(stacks, leaf.frame, "(unknown)", &own);
	int last = own.place.count - 1;
	while (last && own.frames[last].owner == CODE_RUNTIME)
		last--;
	struct named_frame running = own.frames[last];
	running.site = NULL;
	return (struct placed_path){
		call_path_below(stacks->paths, extend(stacks->paths, parent, own.frames, last), running),
		own.place.has_lines ? own.frames[last].site : NULL};
}

/* Goes on with what the streams have gained, if they were read before. It changes nothing that parts share. */
static void read_part(struct part_stacks *stacks, struct run *run, struct call_paths *paths, struct part *part)
{
	if (!stacks->paths)
		*stacks = (struct part_stacks){paths, part, MAP_OF(struct part_path), MAP_OF(struct python_code),
					       .leaves = MAP_OF(struct sampled_leaf)};
	stacks->part = part;
	stacks->threads = GREATER(stacks->threads, part->threads);
	stacks->has_idle = read_streams(stacks);
	if (part->streams)
		notes_read(run, part, PASS_IMAGES);
}

static void place_paths(struct part_stacks *stacks)
{
	run_lock();
	MAP_EACH (&stacks->nodes, struct part_path, path)
		if (path->has_calls && path->is_defined && !path->of_calls.number)
			path->of_calls = place_calls(stacks, path);
	MAP_EACH (&stacks->leaves, struct sampled_leaf, leaf)
		if (!leaf->placed.number)
			leaf->placed = place_leaf(stacks, owner_of_leaf(stacks, leaf->key));
	if (stacks->has_idle)
		stacks->idle_path =
			call_path_below(stacks->paths, 0, (struct named_frame){.routine = word_of(ROUTINE_OFF_CPU)});
	run_unlock();
	map_free(&stacks->part->images);
}

void part_stacks_open(struct part_stacks *stacks, struct run *run, struct call_paths *paths, struct part *part)
{
	*stacks = (struct part_stacks){0};
	read_part(stacks, run, paths, part);
	place_paths(stacks);
}

void part_stacks_close(struct part_stacks *stacks)
{
	map_free(&stacks->nodes);
	map_free(&stacks->codes);
	map_free(&stacks->leaves);
	buffer_free(&stacks->stretches);
	buffer_free(&stacks->gaps);
	buffer_free(&stacks->surveys);
}

struct placed_path path_of_call(const struct part_stacks *stacks, uint64_t number)
{
	const struct part_path *path = defined_path(stacks, number);
	return path ? path->of_calls : (struct placed_path){0};
}

struct placed_path path_of_sample(const struct part_stacks *stacks, const struct stream_record *sample)
{
	struct leaf_key key = leaf_in(sample);
	const struct sampled_leaf *leaf = map_find(&stacks->leaves, &key);
	return leaf ? leaf->placed : (struct placed_path){0};
}

static void list_path(const struct call_paths *paths, uint64_t number, struct map *listed, struct buffer *numbers)
{
	for (; number && !map_find(listed, &number); number = call_path_at(paths, number)->key.parent) {
		map_get(listed, &number);
		*BUFFER_PUSH(numbers, uint32_t) = (uint32_t)number;
	}
}

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

void part_stacks_list(const struct part_stacks *stacks, struct buffer *numbers)
{
	struct map listed = SET_OF(uint64_t);
	MAP_EACH (&stacks->nodes, struct part_path, path)
		list_path(stacks->paths, path->of_calls.number, &listed, numbers);
	MAP_EACH (&stacks->leaves, struct sampled_leaf, leaf)
		list_path(stacks->paths, leaf->placed.number, &listed, numbers);
	list_path(stacks->paths, stacks->idle_path, &listed, numbers);
	map_free(&listed);
	BUFFER_SORT(numbers, uint32_t, by_number);
}

/* Parts are read side by side, so many at a time, but their paths are numbered in order. */
struct survey_round {
	struct run *run;
	struct call_paths *paths;
	struct part *parts;
	struct part_stacks passing[PARTS_A_ROUND];
};

static struct part_stacks *stacks_in(struct survey_round *round, size_t place)
{
	struct node_mark *mark = round->parts[place].mark;
	return mark ? &mark->stacks : &round->passing[place];
}

static int read_in_round(size_t place, void *context)
{
	struct survey_round *round = context;
	round->passing[place] = (struct part_stacks){0};
	read_part(stacks_in(round, place), round->run, round->paths, &round->parts[place]);
	return 0;
}

static void survey_part(struct part_stacks *stacks)
{
	struct part *part = stacks->part;
	place_paths(stacks);
	MAP_EACH (&stacks->nodes, struct part_path, path)
		if (path->of_calls.number)
			call_path_at(stacks->paths, path->of_calls.number)->has_calls = true;
	MAP_EACH (&stacks->leaves, struct sampled_leaf, leaf)
		call_path_at(stacks->paths, leaf->placed.number)->sampled += leaf->sampled;
	buffer_add(&part->gaps, stacks->gaps.data, stacks->gaps.length);
	if (part->mark)
		part->mark->is_stale |= stacks->is_stale;
}

void stacks_survey(struct run *run, struct call_paths *paths)
{
	struct survey_round round = {.run = run, .paths = paths};
	MAP_EACH (&paths->paths, struct trace_path, path)
		path->sampled = 0;
	for (size_t done = 0; done < run->parts.count; done += PARTS_A_ROUND) {
		size_t count = LESSER(run->parts.count - done, PARTS_A_ROUND);
		round.parts = BUFFER_ITEMS(&run->parts.items, struct part) + done;
		jobs_run(count, read_in_round, &round);
		for (size_t place = 0; place < count; place++) {
			survey_part(stacks_in(&round, place));
			part_stacks_close(&round.passing[place]);
		}
	}
	call_paths_find_wrappers(paths);
	gaps_plan(run);
}
