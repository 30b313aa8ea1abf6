// The profile and the matrix of the window.
import { PAPER, byId, freshCanvas, make, meter, setText, showTip, write } from './dom.js';
import { groupSize, humanBytes, humanCount, humanShare, humanTime, plural } from './format.js';
import { data } from './run.js';
import { matrixOf, profileOf } from './totals.js';
import { change, lanesName, timing, view } from './view.js';

const PROFILE_ROWS = 13;
const MATRIX = { size: 300, left: 42, top: 32, side: 256 };
const LOG_RATIO = 50;

/** @type {import('./totals.js').Matrix | undefined} */
let shownMatrix;

/** @param {Slice} slice @param {number} lanes that the figures are of */
function showProfile(slice, lanes) {
	const rows = profileOf(slice), whole = lanes * (view.until - view.from);
	const lines = rows.slice(0, PROFILE_ROWS).map(({ name, state, time, calls }) => {
		const line = make('tr', make('td', name || '-'), meter(time / rows[0].time, data.states[state].colour),
			make('td', humanTime(time)), make('td', humanShare(time / whole)),
			make('td', humanCount(Math.max(1, calls))));
		line.title = name;
		line.addEventListener('click', () => change({ find: view.find === name ? '' : name }));
		return line;
	});
	const heading = make('tr', ...['name', '', 'time', 'share', 'calls'].map(text => make('th', text)));
	const rest = rows.length ? `and ${humanCount(rows.length - PROFILE_ROWS)} more` : 'no calls or regions';
	byId('profile').replaceChildren(heading, ...lines,
		...rows.length && rows.length <= PROFILE_ROWS ? [] : [make('tr', make('td.faint', rest))]);
}

/** The shade of each amount, as matrix.svg gives it.
 * @param {Float64Array} amounts */
function shading(amounts) {
	const most = Math.max(0, ...amounts), least = Math.min(most, ...amounts.filter(amount => amount > 0));
	const logarithmic = most > LOG_RATIO * least;
	/** @param {number} amount */
	const shade = amount => data.shades[Math.min(data.shades.length - 1, Math.floor(data.shades.length *
		(logarithmic ? Math.log(amount / least) / Math.log(most / least) : amount / most)))];
	return { most, logarithmic, shade };
}

/** @param {CanvasRenderingContext2D} pen @param {number} groups */
function labelMatrix(pen, groups) {
	const { roster, perGroup } = timing(), { left, top, side } = MATRIX;
	write(pen, 'from', left - 6, top - 9, 'right');
	write(pen, 'to', left + side / 2, 7, 'center');
	for (let group = 0; group < groups; group += groupSize(groups, roster.length > 999 ? 4 : 8)) {
		const middle = (group + 0.5) * side / groups, name = String(roster[group * perGroup]);
		write(pen, name, left + middle, top - 9, 'center');
		write(pen, name, left - 6, top + Math.max(6, middle), 'right');
	}
}

/** @param {Slice} slice */
function showMatrix(slice) {
	const { groups, bytes, messages } = shownMatrix = matrixOf(slice), { size, left, top, side } = MATRIX;
	const pen = freshCanvas('matrix', size, size), { most, logarithmic, shade } = shading(bytes);
	/** @param {number} group */
	const edge = group => Math.round(group * side / groups), gap = groups <= 32 ? 1 : 0;
	pen.fillStyle = PAPER;
	pen.fillRect(left, top, side, side);
	messages.forEach((count, cell) => {
		const [row, column] = [Math.floor(cell / groups), cell % groups];
		if (!count)
			return;
		pen.fillStyle = bytes[cell] ? shade(bytes[cell]) : data.shades[0];
		pen.fillRect(left + edge(column), top + edge(row), edge(column + 1) - edge(column) - gap,
			edge(row + 1) - edge(row) - gap);
	});
	labelMatrix(pen, groups);
	const [allBytes, allMessages] = [bytes, messages].map(amounts => amounts.reduce((a, b) => a + b, 0));
	setText('traffic', allMessages ? `${humanBytes(allBytes)} in ${plural(allMessages, 'message')}. ` +
		`The darkest cell has ${humanBytes(most)}${logarithmic ? ', on a log scale' : ''}.` : 'No messages.');
}

/** A summary cannot tell its lanes apart, so its figures are of them all.
 * @param {Slice} slice */
export function showPanels(slice) {
	const { lane, lanes } = slice.grid ? slice : view;
	const estimated = slice.grid && (view.from > slice.from || view.until < slice.until);
	const nodes = lanes < timing().whole.lanes ? lanesName(lane, lanes) : 'all nodes';
	const scope = `${humanTime(view.until - view.from)} of ${nodes}${estimated ? ', estimated' : ''}`;
	setText('profile-scope', scope);
	setText('matrix-scope', scope);
	showProfile(slice, lanes);
	showMatrix(slice);
}

/** @param {number} group */
function groupName(group) {
	const { roster, perGroup } = timing(), members = roster.slice(group * perGroup, (group + 1) * perGroup);
	return members.length > 1 ? `nodes ${members[0]}-${members.at(-1)}` : `node ${members[0]}`;
}

/** @param {MouseEvent} event */
function describeCell({ offsetX, offsetY }) {
	if (!shownMatrix)
		return [];
	const { groups, bytes, messages } = shownMatrix;
	const [column, row] = [offsetX - MATRIX.left, offsetY - MATRIX.top]
		.map(at => Math.floor(at / MATRIX.side * groups));
	if (Math.min(row, column) < 0 || Math.max(row, column) >= groups)
		return [];
	const cell = row * groups + column;
	return [make('b', `${groupName(row)} to ${groupName(column)}`),
		make('div', `${humanBytes(bytes[cell])} in ${plural(messages[cell], 'message')}`)];
}

export function startPanels() {
	byId('matrix').addEventListener('mousemove', event => showTip(event, describeCell(event)));
	byId('matrix').addEventListener('mouseleave', event => showTip(event, []));
}
