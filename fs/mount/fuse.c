#include "fs/mount/fuse.h"

#include <errno.h>
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "fs/mount/chatter.h"
#include "fs/mount/demand.h"
#include "fs/mount/inode.h"
#include "fs/mount/reading.h"
#include "fs/mount/requester.h"
#include "fs/mount/signals.h"
#include "fs/tree/file.h"
#include "monitor/base/privacy.h"
#include "monitor/trace/event/event.h"

/* Each slow request takes a thread, and one more must be free to hear of its interrupt. */
enum { THREADS = 1024, IDLE_THREADS = 8, BLOCK_BYTES = 128 << 10, LONG_WORK_NANOSECONDS = 200000000 };
enum { LARGE_FILE_BYTES = 8 << 20 };
static const double FOREVER = 1e9;

/* An open file, or an open folder with its entries as the kernel wants them. */
struct handle {
	struct file *file;
	struct name_space *space; /* held for the file */
	struct reading *reading;
	struct buffer records;
	pid_t lister; /* who opened the folder */
	LIST_ENTRY(handle) all;
};

struct server {
	struct tree_series *series;
	struct inodes inodes;
	struct inode *root;
	struct fuse_session *session;
	struct demand demand;
	struct ticker *ticker;
	LIST_HEAD(, handle) handles; /* an unmount may overtake their release */
	pthread_mutex_t handles_lock;
};

/* A request that may take long. */
struct fuse_task {
	fuse_req_t request; /* NULL once its reader has been let go */
	struct server *server;
	struct inode *inode;
	struct name_space *space; /* held, or NULL */
	struct long_work work;
	struct progress_notice notice;
	struct path_request asked;
	bool abandoned;
};

static struct server *server_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

static struct inode *inode_of(fuse_req_t request, fuse_ino_t number)
{
	return number == FUSE_ROOT_ID ? server_of(request)->root : (struct inode *)(uintptr_t)number;
}

static struct handle *handle_of(const struct fuse_file_info *info)
{
	return (struct handle *)(uintptr_t)info->fh;
}

static void close_handle(struct server *server, struct handle *handle)
{
	pthread_mutex_lock(&server->handles_lock);
	LIST_REMOVE(handle, all);
	pthread_mutex_unlock(&server->handles_lock);
	reading_end(handle->reading);
	if (handle->file)
		file_close(handle->file);
	if (handle->space)
		series_release(handle->space);
	buffer_free(&handle->records);
	free(handle);
}

static void reply_with_handle(fuse_req_t request, struct fuse_file_info *info, struct handle contents)
{
	struct server *server = server_of(request);
	struct handle *handle = duplicate(&contents, sizeof contents);
	pthread_mutex_lock(&server->handles_lock);
	LIST_INSERT_HEAD(&server->handles, handle, all);
	pthread_mutex_unlock(&server->handles_lock);
	info->fh = (uintptr_t)handle;
	if (fuse_reply_open(request, info) != 0)
		close_handle(server, handle);
}

static bool reader_gave_up(fuse_req_t request)
{
	return fuse_req_interrupted(request) && reader_must_go(fuse_req_ctx(request)->pid);
}

/* The reader is let go at once, and the work goes on while it is in demand. What it makes is kept in the caches. */
static bool making_is_abandoned(void *context)
{
	struct fuse_task *task = context;
	if (task->request && reader_gave_up(task->request)) {
		ticker_remove(task->server->ticker, &task->notice);
		fuse_reply_err(task->request, EINTR);
		task->request = NULL;
	}
	if (!task->request && !task->abandoned)
		task->abandoned = !demand_lasts(&task->server->demand, &task->asked) ||
				  fuse_session_exited(task->server->session);
	return task->abandoned;
}

/* A read is short, and cannot outlast its answer: the file may be closed from then on. */
static bool read_is_abandoned(void *context)
{
	struct fuse_task *task = context;
	return task->abandoned = task->abandoned || reader_gave_up(task->request);
}

static int open_terminal(void *pid, enum notice_place place)
{
	(void)place;
	return requester_terminal((pid_t)(intptr_t)pid);
}

static void task_begin(struct fuse_task *task, fuse_req_t request, struct inode *inode, const char *path)
{
	struct server *server = server_of(request);
	*task = (struct fuse_task){.request = request, .server = server, .inode = inode};
	inode_hold(&server->inodes, inode);
	log_begin(series_log(server->series), &task->work, path);
	task->notice = (struct progress_notice){path, &task->work.meter, open_terminal,
						.context = (void *)(intptr_t)fuse_req_ctx(request)->pid};
	ticker_add(server->ticker, &task->notice);
	demand_add(&server->demand, &task->asked, path);
	interrupt_watch(making_is_abandoned, task);
}

/* With an error, answers the request and logs the cause. True if the answer is still due; else the inode may be gone.
 */
static bool task_end(struct fuse_task *task, int error)
{
	struct server *server = task->server;
	interrupt_watch(NULL, NULL);
	ticker_remove(server->ticker, &task->notice);
	demand_remove(&server->demand, &task->asked);
	log_end(series_log(server->series), &task->work);
	/* Each thread has a heap of its own, which would otherwise keep the most that any request has needed. */
	if (meter_age(&task->work.meter) > LONG_WORK_NANOSECONDS)
		malloc_trim(0);
	/* Shells, desktops and git look for dot files wherever they go. */
	if (error && error != ESTALE && !task->abandoned && basename(task->work.path)[0] != '.')
		log_fault(series_log(server->series), task->work.path);
	if (task->space)
		series_release(task->space);
	inode_forget(&server->inodes, task->inode, 1);
	if (error && task->request)
		fuse_reply_err(task->request, task->abandoned ? EINTR : error);
	return !error && task->request;
}

/* Holds the tree of the task's file, or any for a folder. If it is gone, ESTALE has the kernel look the path up anew.
 */
static int hold_own_tree(struct fuse_task *task)
{
	struct tree_series *series = task->server->series;
	const struct inode *inode = task->inode;
	task->space = inode->entry.type == ENTRY_FOLDER ? series_latest(series) : series_numbered(series, inode->tree);
	return task->space ? 0 : ESTALE;
}

/* Holds the tree as of now, and finds the task's folder in it. `log` must open even if no snapshot can be made. */
static int find_folder(struct fuse_task *task, struct entry *folder)
{
	struct tree_series *series = task->server->series;
	const struct entry *known = &task->inode->entry;
	*folder = (struct entry){0};
	task->space = strcmp(basename(task->work.path), "log") == 0 ? series_latest(series) : series_fresh(series);
	if (!task->space)
		return -1;
	if (task->space->number != task->inode->tree)
		return entry_walk(task->space, known->path, folder);
	*folder = *known;
	folder->path = must_alloc(strdup(known->path));
	return ENTRY_FOLDER;
}

static int error_of(int type)
{
	return type < 0 ? EIO : type == ENTRY_ABSENT ? ENOENT : 0;
}

static struct stat status_of(const struct entry *entry, int64_t size, struct timespec time)
{
	return (struct stat){
		.st_ino = inode_number(entry->path, NULL),
		.st_mode = privacy_mode(entry->type == ENTRY_FOLDER ? S_IFDIR | 0755 : S_IFREG | 0644, getgid()),
		.st_nlink = 1,
		.st_uid = getuid(),
		.st_gid = getgid(),
		.st_size = size,
		.st_blksize = BLOCK_BYTES,
		.st_blocks = (size + 511) / 512,
		.st_atim = time,
		.st_mtim = time,
		.st_ctim = time};
}

/* While a job runs, the kernel must ask for a file's name each time, to be led to the latest snapshot. */
static struct fuse_entry_param remember(struct server *server, struct entry *entry)
{
	const struct name_space *space = entry->space;
	struct inode *inode = inode_remember(&server->inodes, entry);
	int64_t size = inode->size;
	return (struct fuse_entry_param){
		.ino = (uintptr_t)inode,
		.attr = status_of(&inode->entry, GREATER(size, 0), space->modified),
		.attr_timeout = size == NONE ? 0 : FOREVER,
		.entry_timeout = space->has_successor && inode->entry.type != ENTRY_FOLDER ? 0 : FOREVER};
}

/* The kernel lets one look-up into a folder at a time, so it must not make the file. It gets a size that has already
 * expired, and default_permissions has it ask again before any open. */
static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct server *server = server_of(request);
	char *path = entry_path(&inode_of(request, parent)->entry, name);
	struct fuse_task task;
	struct entry folder, entry;
	task_begin(&task, request, inode_of(request, parent), path);
	int type = find_folder(&task, &folder);
	type = type > ENTRY_ABSENT ? entry_step(&folder, name, &entry) : type;
	entry_free(&folder);
	struct fuse_entry_param reply = type > ENTRY_ABSENT ? remember(server, &entry) : (struct fuse_entry_param){0};
	bool told = task_end(&task, error_of(type)) && fuse_reply_entry(request, &reply) == 0;
	if (reply.ino && !told)
		inode_forget(&server->inodes, (struct inode *)(uintptr_t)reply.ino, 1);
	free(path);
}

static void on_forget(fuse_req_t request, fuse_ino_t number, uint64_t lookups)
{
	if (number != FUSE_ROOT_ID)
		inode_forget(&server_of(request)->inodes, inode_of(request, number), lookups);
	fuse_reply_none(request);
}

static struct timespec time_of_latest(struct server *server)
{
	struct name_space *space = series_latest(server->series);
	struct timespec time = space->modified;
	series_release(space);
	return time;
}

static bool has_folder_open(struct server *server, pid_t pid)
{
	pthread_mutex_lock(&server->handles_lock);
	const struct handle *handle = LIST_FIRST(&server->handles);
	while (handle && handle->lister != pid)
		handle = LIST_NEXT(handle, all);
	pthread_mutex_unlock(&server->handles_lock);
	return handle;
}

/* Somebody who only looks around gets the size 0 for a file that would take long to make: see requester.h. A file that
 * is named to `ls` is made, since a script may be after its size. */
static bool withholds_size(const struct fuse_task *task)
{
	const struct inode *inode = task->inode;
	if (inode->entry.type == ENTRY_FOLDER || inode->was_measured || file_is_quick(&inode->entry))
		return false;
	pid_t pid = fuse_req_ctx(task->request)->pid;
	enum requester_kind kind = requester_kind(pid);
	return kind == REQUESTER_COMPLETES || (kind == REQUESTER_LISTS && has_folder_open(task->server, pid));
}

static void on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	(void)info;
	struct inode *inode = inode_of(request, number);
	struct fuse_task task;
	task_begin(&task, request, inode, inode->entry.path);
	int error = hold_own_tree(&task);
	bool is_withheld = !error && withholds_size(&task);
	int64_t size = error ? -1 : is_withheld ? 0 : inode_size(inode);
	struct stat status = error ? (struct stat){0} : status_of(&inode->entry, size, task.space->modified);
	if (size >= 0 && inode->entry.row && inode->entry.row->builtin == BUILTIN_FOLLOW)
		status.st_mtim = status.st_ctim = time_of_latest(task.server);
	if (task_end(&task, size < 0 ? error ?: EIO : 0))
		fuse_reply_attr(request, &status, is_withheld || file_is_live(&inode->entry) ? 0 : FOREVER);
}

/* The kernel drops the answer to a stat if another answer on that inode has overtaken it, such as a withheld size. It
 * would ask again for a read, but sendfile and splice would end the file early. Storing the last byte raises its size,
 * and has it drop all answers that are still under way. Not every kernel does so for a store of no bytes. */
static int impose_size(struct server *server, struct inode *inode, struct file *file, int64_t size)
{
	char last;
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(1);
	bytes.buf[0].mem = &last;
	if (file_read_last(file, &last) < 0)
		return -1;
	errno = -fuse_lowlevel_notify_store(server->session, (uintptr_t)inode, size - 1, &bytes, 0);
	return errno ? fault("the kernel has refused the file's size: %m") : 0;
}

/* The size of a file that has been opened, which the kernel then has too. 0 if that needs no care. -1 with a fault. */
static int64_t settle_size(struct server *server, struct inode *inode, struct file *file)
{
	if (file_is_live(&inode->entry) && file_is_quick(&inode->entry))
		return 0;
	int64_t size = inode_size(inode);
	bool is_doubtful = !file_is_quick(&inode->entry) || inode->entry.space->has_successor;
	return size > 0 && is_doubtful && impose_size(server, inode, file, size) < 0 ? -1 : size;
}

/* These two change while they are open. */
static bool grows(const struct entry *entry)
{
	return entry->row->builtin == BUILTIN_LOG || entry->row->builtin == BUILTIN_FOLLOW;
}

/* The page cache costs more than making `events` does, and a large file would push all else out of it. But mmap needs
 * it, and small reads are slow without it. */
static bool bypasses_cache(pid_t reader, int64_t size)
{
	return size >= LARGE_FILE_BYTES && requester_kind(reader) == REQUESTER_STREAMS;
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct inode *inode = inode_of(request, number);
	const struct entry *entry = &inode->entry;
	struct fuse_task task;
	task_begin(&task, request, inode, entry->path);
	int error = hold_own_tree(&task);
	struct handle handle = {.file = error ? NULL : file_open(entry)};
	int64_t size = handle.file && task.request ? settle_size(task.server, inode, handle.file) : -1;
	if (handle.file && (size < 0 || !task.request))
		file_close(handle.file);
	else if (handle.file)
		handle.space = series_numbered(task.server->series, task.space->number);
	if (!task_end(&task, size < 0 ? error ?: EIO : 0))
		return;
	pid_t reader = fuse_req_ctx(request)->pid;
	info->keep_cache = !file_is_live(entry);
	info->direct_io = grows(entry) || bypasses_cache(reader, size);
	if (size >= LARGE_FILE_BYTES)
		handle.reading = reading_begin(task.server->ticker, reader, entry->path, (uint64_t)size);
	reply_with_handle(request, info, handle);
}

static void answer_read(void *context, const char *bytes, ssize_t length)
{
	struct fuse_task *task = context;
	if (task_end(task, length < 0 ? EIO : 0))
		fuse_reply_buf(task->request, bytes, length);
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t length, off_t offset, struct fuse_file_info *info)
{
	struct fuse_task task;
	struct inode *inode = inode_of(request, number);
	task_begin(&task, request, inode, inode->entry.path);
	interrupt_watch(read_is_abandoned, &task);
	reading_advance(handle_of(info)->reading, (uint64_t)offset);
	file_serve(handle_of(info)->file, length, offset, answer_read, &task);
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	(void)number;
	close_handle(server_of(request), handle_of(info));
	fuse_reply_err(request, 0);
}

struct folder_listing {
	const char *path;
	struct buffer records;
};

/* fuse_add_direntry makes no use of its request, which may have been answered by now. */
static void add_record(void *context, const char *name, enum entry_type type)
{
	struct folder_listing *listing = context;
	struct stat status = {.st_ino = inode_number(listing->path, name),
			      .st_mode = type == ENTRY_FOLDER ? S_IFDIR : S_IFREG};
	size_t length = fuse_add_direntry(NULL, NULL, 0, name, NULL, 0);
	char *record = must_alloc(buffer_extend(&listing->records, length));
	fuse_add_direntry(NULL, record, length, name, &status, (off_t)listing->records.length);
}

static void on_opendir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	const struct entry *folder = &inode_of(request, number)->entry;
	struct folder_listing listing = {.path = folder->path};
	add_record(&listing, ".", ENTRY_FOLDER);
	add_record(&listing, "..", ENTRY_FOLDER);
	struct fuse_task task;
	task_begin(&task, request, inode_of(request, number), folder->path);
	struct entry present;
	int type = find_folder(&task, &present);
	if (type > ENTRY_ABSENT && entry_list(&present, add_record, &listing) < 0)
		type = -1;
	entry_free(&present);
	if (task_end(&task, error_of(type)))
		reply_with_handle(request, info,
				  (struct handle){.records = listing.records, .lister = fuse_req_ctx(request)->pid});
	else
		buffer_free(&listing.records);
}

/* The kernel drops a last record that is cut short, and asks for it again. Once it has the answer, another thread may
 * release the folder, before this one has returned: so the answer is a copy. */
static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t length, off_t offset, struct fuse_file_info *info)
{
	(void)number;
	const struct buffer *records = &handle_of(info)->records;
	size_t start = LESSER((size_t)offset, records->length);
	length = LESSER(length, records->length - start);
	char *answer = memcpy(allocate(length + 1, 1), records->data + start, length);
	fuse_reply_buf(request, answer, length);
	free(answer);
}

static void on_init(void *server, struct fuse_conn_info *connection)
{
	(void)server;
	/* A file never changes, so what the kernel has read stays good. */
	connection->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
	/* Reading ahead for a few slow files must leave room for the others. */
	connection->max_background = 128;
}

static const struct fuse_lowlevel_ops operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.getattr = on_getattr,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = on_opendir,
	.readdir = on_readdir,
	.releasedir = on_release,
};

static struct fuse_session *mount_session(struct server *server, const struct mount *mount)
{
	char *options = NULL;
	if (mount->options)
		fuse_opt_add_opt(&options, mount->options);
	fuse_opt_add_opt(&options, "ro,nosuid,nodev,default_permissions,auto_unmount,subtype=aimsfs");
	fuse_opt_add_opt_escaped(&options, word_format("fsname=%s", mount->source)->text);
	struct fuse_args arguments = FUSE_ARGS_INIT(3, ((char *[]){"aimsfs", "-o", must_alloc(options), NULL}));
	struct fuse_session *session = fuse_session_new(&arguments, &operations, sizeof operations, server);
	fuse_opt_free_args(&arguments);
	free(options);
	if (!session || fuse_session_mount(session, mount->folder) == 0)
		return session;
	fuse_session_destroy(session);
	return NULL;
}

static int run_loop(struct fuse_session *session)
{
#if FUSE_USE_VERSION >= 312
	struct fuse_loop_config *config = must_alloc(fuse_loop_cfg_create());
	fuse_loop_cfg_set_max_threads(config, THREADS);
	fuse_loop_cfg_set_idle_threads(config, IDLE_THREADS);
	int result = fuse_session_loop_mt(session, config);
	fuse_loop_cfg_destroy(config);
	return result;
#else
	return fuse_session_loop_mt(session, &(struct fuse_loop_config){.max_idle_threads = IDLE_THREADS});
#endif
}

static int run_session(struct server *server, bool foreground)
{
	struct fuse_session *session = server->session;
	if (fuse_set_signal_handlers(session) != 0 || fuse_daemonize(foreground) != 0)
		return fault("cannot start the server: %m");
	server->ticker = ticker_start();
	int result = run_loop(session);
	fuse_remove_signal_handlers(session);
	return result < 0 ? fault("the mount has failed: %s", strerror(-result)) : 0;
}

int serve(struct tree_series *series, const struct mount *mount)
{
	struct server server = {.series = series,
				.demand.lock = PTHREAD_MUTEX_INITIALIZER,
				.inodes.lock = PTHREAD_MUTEX_INITIALIZER,
				.handles_lock = PTHREAD_MUTEX_INITIALIZER};
	struct chatter chatter;
	if (chatter_begin(&chatter) < 0)
		return -1;
	struct fuse_session *session = server.session = mount_session(&server, mount);
	chatter_end(&chatter);
	if (!session)
		return fault_wrap("cannot mount on %s: %s; `aimsfs cat` works without FUSE", mount->folder,
				  fault_text());
	struct entry root;
	struct name_space *first = series_latest(series);
	entry_walk(first, "", &root);
	server.root = inode_remember(&server.inodes, &root);
	series_release(first);
	int result = run_session(&server, mount->foreground);
	fuse_session_unmount(session);
	fuse_session_destroy(session);
	while (!LIST_EMPTY(&server.handles))
		close_handle(&server, LIST_FIRST(&server.handles));
	if (server.ticker)
		ticker_stop(server.ticker);
	inodes_free(&server.inodes);
	return result;
}
