// What the pages are given, and what they make of it. Times are nanoseconds, but seconds in the rows of a Table.
// A row is a node, by its place among the trace's; a lane is one of its threads.

// As the files of viewers/page/ write it.

interface Look {
	label: string;
	colour: string;
	dark: boolean;
}

interface Given {
	states: Look[];
	shades: string[];
	running?: boolean;
}

interface PageData extends Given {
	program: string;
	view: string;
	/** "rank", "task" or "node". */
	noun: string;
	/** Its name, if the trace has gaps. */
	lastWindow: string;
	failure: string;
	damage: string;
	report: RunReport;
	timings: TimingData[];
	sources: Excerpt[];
}

interface Excerpt {
	site: string;
	line: number;
	first: number;
	text: string[];
}

/** A number, or a number and how often it stands. Zeros follow. */
type Runs = (number | [number, number])[];

/** The first or the largest rows of one of the tree's tables. */
interface Table<Row> {
	rows: Row[];
	more: number;
}

interface PhaseRow {
	phase: number;
	start: number;
	end: number;
	steps: number;
	'step-time': number | null;
	routine: string | null;
	kind: string;
}

type ThreadRow = Record<'node' | 'thread' | 'life' | 'busy' | 'calls' | 'waiting' | 'idle', number> &
	{ name: string | null };
type FileRow = Record<'transfers' | 'bytes' | 'time' | 'nodes', number> &
	{ file: string | null; op: string | null; rate: number | null };
type MemoryRow = Record<'node' | 'first' | 'peak' | 'last' | 'rate', number> &
	{ growth: number | null; routine: string | null };

interface RunReport {
	efficiency: (number | null)[];
	preface: string[];
	notes: string[];
	findings: Finding[];
	/** The whole run, if some finding has a prediction. */
	measured?: Sketch;
	stepsPerBar: number;
	/** The start and end of its steps; then the longest one's number, start, time, computing, I/O, waiting and slowest. */
	bars: number[][];
	/** Each path before those below it: its depth, name, site, state, calls or -1, inclusive and exclusive time. */
	tree: number[][];
	pathsLeftOut: number;
	phases: Table<PhaseRow>;
	threads?: Table<ThreadRow>;
	files: Table<FileRow>;
	memory: Table<MemoryRow>;
	curves: Period & { points: number; nodes: { node: number; sizes: Runs }[] };
	/** Texts are given by their place here. */
	words: string[];
	sources: Excerpt[];
}

interface Finding extends Period {
	cause: string;
	headline: string;
	detail: string;
	advice: string;
	outlook: string;
	nodes: string;
	routine: string;
	fatal: number;
	gain: number;
	site: string;
	/** The routine's most sampled site. */
	hottest: string;
	/** If it blames the computing before `site`: that of the call after which this begins. */
	after: string;
	prediction?: Prediction;
}

interface Prediction {
	settings: string;
	whole: Sketch;
	/** The steps from `first` to `last`, as measured and as predicted. */
	steps?: Sketch[];
	first?: number;
	last?: number;
}

interface Period {
	from: number;
	until: number;
}

interface Frame extends Period {
	lane: number;
	lanes: number;
}

interface GridData {
	rows: number;
	columns: number;
	perRow: number;
	planes: string[];
}

interface Sketch extends Frame {
	grid: GridData;
}

interface ProfileRow {
	name: string;
	state: number;
	/** -1 if it is not known. */
	calls: number;
	time: number;
	self: number;
}

interface Profile extends Table<ProfileRow> {
	life: number;
}

interface Closeup extends Period {
	about: 'end' | 'finding' | 'step';
	number: number;
	slices: SliceData[];
}

interface TimingData {
	name: string;
	folder: string;
	/** Runs of nodes: the first, how many, then the threads of each. */
	lanes: number[][];
	/** Runs of the nodes along the matrix: the first, and how many. */
	roster: number[][];
	perGroup: number;
	profile: Profile;
	slice: SliceData;
	closeups?: Closeup[];
}

interface ThreadData {
	lane: number;
	start: number;
	end: number;
	/** Of a node's first thread that ends before the node does. */
	last?: number;
	/** Of a further thread: the times of its definitions, and that of the first which windows repeat. */
	definitions?: number[];
	defined?: number;
	/** A shape, the time less the previous one's, and the length; perhaps then the peer, bytes, tag and the numbers
	 * among its attributes. */
	rows: number[][];
}

interface LedgerData {
	perGroup: number;
	edges: number[];
	/** The kind, group, state, name, site, asking site, the matrix's row and column; then the figures of ledger.h. */
	accounts: [string, number, number, number, number, number, number, number, ...Runs[]][];
}

/** A slice has either `threads`, `shapes`, `frames` and `legs`, or is a summary with `grid`, `path` and `ledger`. */
interface SliceData extends Frame {
	/** Of the whole trace, to tell it from another. */
	events: number;
	end: number;
	words: string[];
	/** In a slice that is loaded later. */
	sources?: Excerpt[];
	lacksProfile: number;
	/** A lane, the start less the previous one's, the length, the other lane, name and site; then whether it is
	 * unreceived, its bytes and its tag. */
	messages: number[][];
	/** The same six, then the pattern and the call's state. */
	waits: number[][];
	/** The first three. */
	legs?: number[][];
	threads?: ThreadData[];
	/** The kind, state, depth, flags and path, then the texts of a Shape in its order. */
	shapes?: [string, number, number, number, number, ...number[]][];
	/** The caller, routine and site. They count from 1. */
	frames?: number[][];
	grid?: GridData;
	path?: Runs;
	ledger?: LedgerData;
}

interface Change {
	time_a: number;
	time_b: number;
	change: number;
	percent: number | null;
}

interface Side {
	name: string;
	program: string;
	noun: string;
	nodes: number;
	span: number;
	failure: string;
	findings: { headline: string }[];
	whole: Sketch;
	/** A typical step. */
	number?: number;
	step?: Sketch;
}

interface DiffData extends Given {
	summary: string;
	sides: Side[];
	steps: Table<Change & { phase: number | null; part: string; real: string }>;
	profile: Table<Change & { name: string | null; calls_a: number | null; calls_b: number | null }>;
	waits: Table<Change & { pattern: string; node: number; site: string | null }>;
}

// Decoded.

interface StackFrame {
	caller: StackFrame | null;
	routine: string;
	site: string;
}

/** What many events have in common. */
interface Shape {
	kind: string;
	state: number;
	depth: number;
	open: boolean;
	recursive: boolean;
	hidden: boolean;
	path: StackFrame | null;
	name: string;
	comm: string;
	site: string;
	/** The site outside any wrapper. */
	asking: string;
	attrs: string;
	/** The name of the span around it. */
	outer: string;
	/** Of a sample that has a part in the profile: those whose time holds it, its own first. */
	routines: string[];
}

/** An event, or a "region", "computing", "message", "wait" or "leg" of the critical path. */
interface Item {
	kind: string;
	lane: number;
	start: number;
	end: number;
	/** Less than end - start if it stands for many calls with gaps between them. For a sample, its period. */
	time: number;
	calls: number;
	shape: Shape;
	state: number;
	depth: number;
	/** Its end is not known: it outlasts the slice, or is never received. */
	open: boolean;
	/** A message's receiver, or the lane that a wait was for; else -1. */
	other: number;
	peer: number;
	bytes: number;
	tag: number | null;
	name: string;
	site: string;
	/** With a control character in place of each of `values`. For a wait, its pattern. */
	attrs: string;
	values: (number | string)[];
	/** What a call sends, receives and so on. */
	parts: Item[];
}

/** Each list is in order of start. */
interface Track {
	lane: number;
	start: number;
	end: number;
	last: number;
	/** Of a thread that is not its node's first: the times of its lines that are no spans. */
	further: { defined: number; instants: number[] } | null;
	spans: Item[];
	/** The spans that are calls or flushes, and lie in no other such. */
	calls: Item[];
	regions: Item[];
	/** Events without length that belong to no call, but for samples. */
	moments: Item[];
	samples: Item[];
	sends: Item[];
	waits: Item[];
	unfinished: Item | null;
}

interface Grid extends Omit<GridData, 'planes'> {
	/** For each state, its share of each cell in steps of FULL_SHARE; empty if it has none. */
	planes: Uint8Array[];
}

interface Code {
	kind: string;
	state: number;
	name: string;
	site: string;
	asking: string;
}

type Account = Code & Record<'group' | 'from' | 'to', number> &
	Record<'counts' | 'carried' | 'times' | 'inner' | 'doubts', Float64Array>;

interface Ledger {
	perGroup: number;
	edges: number[];
	accounts: Account[];
}

/** Some code's sums in a scope. */
interface Entry extends Code {
	calls: number;
	time: number;
	self: number;
	/** Its count is not exact. */
	isDoubtful: boolean;
}

interface Matrix {
	groups: number;
	bytes: Float64Array;
	messages: Float64Array;
}

/** With a grid it is a summary: it has no tracks, and only some of the messages and waits. */
interface Slice extends Frame {
	tracks: Map<number, Track>;
	grid: Grid | null;
	ledger: Ledger | null;
	lacksProfile: boolean;
	messages: Item[];
	waits: Item[];
	legs: Item[];
	words: string[];
}

interface Timing {
	name: string;
	folder: string;
	/** By row. `firstLanes` has one more. */
	nodes: number[];
	firstLanes: number[];
	/** By lane. */
	rowOfLane: number[];
	threads: number[];
	roster: number[];
	perGroup: number;
	events: number;
	end: number;
	profile: Profile;
	whole: Slice;
	closeups: Closeup[];
	/** The page's own slices, the whole first; and those from the mount. */
	held: SliceData[];
	loaded: SliceData[];
}

interface Branch {
	index: number;
	depth: number;
	name: string;
	site: string;
	state: number;
	calls: number;
	inclusive: number;
	exclusive: number;
	parent: Branch | null;
	/** The costliest first. */
	children: Branch[];
}

/** A lane at one moment, with the state -1 if it does not live; or in a summary a few lanes, with their shares. */
interface Seat {
	lane: number;
	lanes: number;
	state: number;
	queue: number;
	shares: number[] | null;
}

interface Moment {
	seats: Seat[];
	seatOf: (lane: number) => number;
	flights: Item[];
}

/** Names an item so that it can be found again in any slice, and kept in the address; or a summary's "cell". */
interface Pointer {
	kind: string;
	lane: number;
	time: number;
	other: number;
}

interface Scope extends Period {
	row: number;
	rows: number;
}

interface View extends Scope, Frame {
	timing: number;
	/** The moment that the animation shows. */
	at: number;
	find: string;
	pick: Pointer | null;
	/** From 1; 0 for none. */
	finding: number;
	layout: string;
	speed: number;
	arrows: boolean;
	path: boolean;
	unfolded: boolean;
	tab: string;
	/** The branch that the call tree is zoomed to, and the one that is chosen. */
	root: number;
	branch: number;
}

type Child = Node | string | boolean | null | undefined;

interface Window {
	aimsDetail: (slice: SliceData) => void;
}
