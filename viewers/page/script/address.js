// Keeps the whole view in the address' fragment, with an entry in the browser's history for each move.
import { seconds } from './format.js';
import { data } from './run.js';
import { SPEEDS, change, firstView, view, viewEvents } from './view.js';

export const LAYOUTS = ['ring', 'grid'];
export const TABS = ['timeline', 'tree', 'threads', 'files', 'memory'];
const ADDRESS_MILLISECONDS = 350; // browsers limit how often the address may change

/** @param {View} any */
const fragmentPairs = any => ({
	tab: any.tab,
	times: data.timings[any.timing].name,
	time: `${seconds(any.from)}-${seconds(any.until)}`,
	rows: `${any.row}-${any.row + any.rows - 1}`,
	at: any.at > any.from ? seconds(any.at) : '',
	find: any.find,
	pick: any.pick ? [any.pick.kind, any.pick.lane, any.pick.time, any.pick.other].join('_') : '',
	finding: String(any.finding),
	layout: any.layout,
	speed: String(any.speed),
	messages: any.arrows ? 'on' : 'off',
	path: any.path ? 'on' : 'off',
	threads: any.unfolded ? 'on' : 'off',
	root: String(any.root),
	branch: String(any.branch),
});

/** Only what differs from the first view is spelled out. */
export function viewFragment() {
	const usual = new Map(Object.entries(fragmentPairs({ ...firstView(view.timing), timing: 0 })));
	const unusual = Object.entries(fragmentPairs(view)).filter(([key, text]) => text !== usual.get(key));
	return `#${new URLSearchParams(unusual)}`;
}

/** What a move changes, and Back brings back. */
const viewPlace = () =>
	[view.tab, view.timing, view.from, view.until, view.row, view.rows, view.finding, view.root].join();

/** Where the move began that has not yet had an effect.
 * @type {{place: string, fragment: string} | null} */
let departure = null;

/** All changes from here to the next move are one entry of the history. */
export function beginMove() {
	departure = { place: viewPlace(), fragment: viewFragment() };
}

/** @param {Partial<View>} changes */
export function move(changes) {
	beginMove();
	change(changes);
}

/** What makes no sense in the fragment is passed over. */
function readFragment() {
	const pairs = new URLSearchParams(location.hash.slice(1));
	/** @param {string} key */
	const numbers = key => (pairs.get(key) ?? '').split('-').map(parseFloat).filter(number => number < 1e12);
	const next = firstView(Math.max(0, data.timings.findIndex(({ name }) => name === pairs.get('times'))));
	const [[from, until], [first, last], [at], [finding], [speed], [root], [branch]] =
		['time', 'rows', 'at', 'finding', 'speed', 'root', 'branch'].map(numbers);
	const [kind, ...place] = (pairs.get('pick') ?? '').split('_');
	const [lane, time, other] = place.map(Number);
	departure = null;
	change({
		...next,
		...from < until && { from: Math.round(from * 1e9), until: Math.round(until * 1e9) },
		...first <= last && { row: first, rows: last - first + 1 },
		at: Math.round((at ?? 0) * 1e9),
		find: pairs.get('find') ?? '',
		pick: Number.isFinite(lane + time + other) ? { kind, lane, time, other } : null,
		finding: data.report.findings[finding - 1] ? finding : 0,
		layout: LAYOUTS.find(layout => layout === pairs.get('layout')) ?? next.layout,
		tab: TABS.find(tab => tab === pairs.get('tab')) ?? next.tab,
		speed: SPEEDS.includes(speed) ? speed : next.speed,
		arrows: pairs.get('messages') !== 'off',
		path: pairs.get('path') !== 'off',
		unfolded: pairs.get('threads') === 'on',
		root: data.report.tree[root] ? root : 0,
		branch: data.report.tree[branch] ? branch : 0,
	});
}

let addressTimer = 0;

/** A change of the history takes the browser milliseconds, even if it changes nothing.
 * @param {string} fragment */
function replaceFragment(fragment) {
	if (fragment !== (location.hash || '#'))
		history.replaceState(null, '', fragment);
}

function writeAddress() {
	addressTimer = 0;
	replaceFragment(viewFragment());
}

function followView() {
	if (departure && departure.place !== viewPlace()) {
		replaceFragment(departure.fragment);
		history.pushState(null, '', viewFragment());
		departure = null;
	}
	addressTimer ||= setTimeout(writeAddress, ADDRESS_MILLISECONDS);
}

export function startAddress() {
	viewEvents.addEventListener('change', followView);
	addEventListener('popstate', readFragment);
	readFragment();
}
