// What the page is given, and what it makes of it. Times are nanoseconds. A lane is one thread of one node.

// As written by page.c, report.c and the slice files.

interface PageData {
	program: string;
	view: string;
	running: boolean;
	states: { label: string; colour: string; dark: boolean }[];
	shades: string[];
	report: RunReport;
	timings: TimingData[];
}

/** Texts are given by their place in `words`. */
interface Glossary {
	words: string[];
	sources: Excerpt[];
}

interface Excerpt {
	site: number;
	line: number;
	first: number;
	text: string[];
}

interface RunReport extends Glossary {
	failure: string;
	damage: string;
	preface: string[];
	notes: string[];
	findings: Finding[];
	efficiency: (number | null)[];
}

interface Finding {
	headline: string;
	detail: string;
	advice: string;
	outlook: string;
	nodes: string;
	site: number;
	from: number;
	until: number;
}

interface TimingData {
	name: string;
	folder: string;
	/** Runs of nodes: the first, how many, then the threads of each. */
	lanes: number[][];
	/** Runs of the nodes along the matrix: the first, and how many. */
	roster: number[][];
	perGroup: number;
	slice: SliceData;
}

interface Frame {
	from: number;
	until: number;
	lane: number;
	lanes: number;
}

/** A name and a state, or two groups of nodes; then amounts and counts, in equal bins of time. */
type Series = [number, number, number[], number[]];

/** The kind, state, depth, whether it outlasts the slice, then the name, communicator, site and attributes. */
type Shape = [string, number, number, number, number, number, number, number];

/** A slice has either `threads`, `shapes` and `legs`, or `grid`, `profile` and `matrix`. */
interface SliceData extends Frame, Glossary {
	/** Of the whole trace, to tell it from another. */
	events: number;
	end: number;
	/** A lane, the start less the previous one's, the length, the other lane, name and site; then whether it is
	 * unreceived, its bytes and its tag. */
	messages: number[][];
	/** The same six, then the pattern and the call's state. */
	waits: number[][];
	/** The first three. */
	legs?: number[][];
	/** A row is a shape, the time less the previous one's, and the length; perhaps then the peer, bytes, tag and
	 * the numbers among its attributes. */
	threads?: { lane: number; start: number; end: number; rows: number[][] }[];
	shapes?: Shape[];
	grid?: { rows: number; columns: number; perRow: number; planes: string[]; queues: number[]; path: number[] };
	profile?: Series[];
	matrix?: Series[];
}

// Decoded.

/** An event, or a "region", "message", "wait" or "leg" of the critical path. */
interface Item {
	kind: string;
	lane: number;
	start: number;
	end: number;
	/** Less than end - start if it stands for many calls with gaps between them. */
	time: number;
	calls: number;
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
	comm: string;
	site: string;
	/** With a control character in place of each of `values`. For a wait, its pattern. */
	attrs: string;
	values: (number | string)[];
	/** What a call sends, receives and so on. */
	parts: Item[];
}

/** Each list is in order of start. */
interface Track {
	start: number;
	end: number;
	spans: Item[];
	/** The spans that are calls or flushes, and lie in no other such. */
	calls: Item[];
	regions: Item[];
	/** Events without length that belong to no call. */
	moments: Item[];
	waits: Item[];
}

interface Grid {
	rows: number;
	columns: number;
	perRow: number;
	/** For each state, its share of each cell in steps of FULL_SHARE; empty if it has none. */
	planes: Uint8Array[];
	queues: number[];
	profile: Series[];
	matrix: Series[];
}

/** With a grid it is a summary: it has no tracks, and only some of the messages and waits. */
interface Slice extends Frame {
	tracks: Map<number, Track>;
	grid: Grid | null;
	messages: Item[];
	waits: Item[];
	legs: Item[];
	words: string[];
	sources: Map<string, Excerpt>;
}

interface Timing {
	name: string;
	folder: string;
	nodes: number[];
	threads: number[];
	roster: number[];
	perGroup: number;
	events: number;
	end: number;
	whole: Slice;
	loaded: Slice[];
}

/** Names an item so that it can be found again in any slice, and kept in the address. */
interface Pointer {
	kind: string;
	lane: number;
	time: number;
	other: number;
}

interface Search {
	isWanted: (item: Item) => boolean;
	bins: { from: number; until: number; count: number }[];
}

interface View extends Frame {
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
}

interface Window {
	aimsDetail: (slice: SliceData) => void;
}
