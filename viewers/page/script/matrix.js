// The matrix of the window's messages. The mouse or the arrow keys choose a cell.
import { byId, freshCanvas, make, onKeys, refill, write } from './dom.js';
import { clamp, groupSize, plural } from './format.js';
import { given } from './states.js';
import { bytesFigure, figure } from './tables.js';
import { inks } from './theme.js';
import { matrixIn } from './totals.js';
import { nodesName, timing } from './view.js';

const MATRIX = { size: 264, left: 42, top: 32, side: 220 };
const LOG_RATIO = 50;

/** @type {Matrix} */
let shownMatrix = { groups: 0, bytes: new Float64Array(), messages: new Float64Array() };

/** Its row and its column, or none.
 * @type {number[]} */
let chosenCell = [];

/** The shade of each amount, as matrix.svg gives it. On dark paper the strongest is the lightest.
 * @param {Float64Array} amounts */
function shading(amounts) {
	const most = Math.max(0, ...amounts), least = Math.min(most, ...amounts.filter(amount => amount > 0));
	const logarithmic = most > LOG_RATIO * least, shades = inks.isDark ? [...given.shades].reverse() : given.shades;
	/** @param {number} amount */
	const shade = amount => shades[amount && Math.min(shades.length - 1, Math.floor(shades.length *
		(logarithmic ? Math.log(amount / least) / Math.log(most / least) : amount / most)))];
	return { most, logarithmic, shade };
}

/** @param {CanvasRenderingContext2D} pen @param {number} groups */
function labelMatrix(pen, groups) {
	const { roster, perGroup } = timing(), { left, top, side } = MATRIX;
	write(pen, 'from', left - 10, top - 9, 'right', inks.faint);
	write(pen, 'to', left + side / 2, 7, 'center', inks.faint);
	for (let group = 0; group < groups; group += groupSize(groups, roster.length > 999 ? 4 : 8)) {
		const middle = (group + 0.5) * side / groups, name = String(roster[group * perGroup]);
		write(pen, name, left + middle, top - 9, 'center', inks.faint);
		write(pen, name, left - 6, top + Math.max(6, middle), 'right', inks.faint);
	}
}

/** @param {number} row @param {number} column @returns {[number, number, number, number]} */
function cellBox(row, column) {
	const { left, top, side } = MATRIX, gap = shownMatrix.groups <= 32 ? 1 : 0;
	/** @param {number} group */
	const edge = group => Math.round(group * side / shownMatrix.groups);
	return [left + edge(column), top + edge(row), edge(column + 1) - edge(column) - gap,
		edge(row + 1) - edge(row) - gap];
}

/** @param {number} group */
function groupName(group) {
	const { roster, perGroup } = timing();
	return nodesName(roster[group * perGroup], roster[Math.min(roster.length, (group + 1) * perGroup) - 1]);
}

/** @param {number} bytes @param {number} messages */
const volume = (bytes, messages) => [bytesFigure(bytes), ' in ', figure(messages, plural(messages, 'message'))];

function drawMatrix() {
	const { groups, bytes, messages } = shownMatrix, { size, left, top, side } = MATRIX;
	const pen = freshCanvas('matrix', size, size), { shade } = shading(bytes), [row, column] = chosenCell;
	pen.fillStyle = inks.well;
	pen.fillRect(left, top, side, side);
	messages.forEach((count, cell) => {
		if (!count)
			return;
		pen.fillStyle = shade(bytes[cell]);
		pen.fillRect(...cellBox(Math.floor(cell / groups), cell % groups));
	});
	labelMatrix(pen, groups);
	Object.assign(pen, { strokeStyle: inks.accent, lineWidth: 2 });
	if (chosenCell.length)
		pen.strokeRect(...cellBox(row, column));
	refill('cell', chosenCell.length ? [make('b', `${groupName(row)} to ${groupName(column)}`), ': ',
		...volume(bytes[row * groups + column], messages[row * groups + column])] : []);
}

/** @param {Slice} slice @param {Scope} scope */
export function showMatrix(slice, scope) {
	const { bytes, messages } = shownMatrix = matrixIn(slice, scope), { most, logarithmic } = shading(bytes);
	const [allBytes, allMessages] = [bytes, messages].map(amounts => amounts.reduce((a, b) => a + b, 0));
	drawMatrix();
	refill('traffic', allMessages ? [...volume(allBytes, allMessages), '. The strongest cell has ', bytesFigure(most),
		logarithmic ? ', on a log scale.' : '.'] : ['No messages.']);
}

/** @param {number[]} cell */
function chooseCell(cell) {
	chosenCell = cell.every(group => group >= 0 && group < shownMatrix.groups) ? cell : [];
	drawMatrix();
}

/** @param {number[]} steps down and across */
function moveCell(...steps) {
	chooseCell(steps.map((step, i) => chosenCell.length ? clamp(chosenCell[i] + step, 0, shownMatrix.groups - 1) : 0));
}

function nextUsedCell() {
	const { groups, messages } = shownMatrix, after = chosenCell.length ? chosenCell[0] * groups + chosenCell[1] : -1;
	const next = messages.findIndex((count, cell) => count > 0 && cell > after);
	const cell = next < 0 ? messages.findIndex(Boolean) : next;
	chooseCell([Math.floor(cell / groups), cell % groups]);
}

export function startMatrix() {
	/** @param {MouseEvent} event */
	const chooseUnder = ({ offsetX, offsetY }) => chooseCell(
		[offsetY - MATRIX.top, offsetX - MATRIX.left].map(at => Math.floor(at / MATRIX.side * shownMatrix.groups)));
	byId('matrix').addEventListener('pointermove', chooseUnder);
	byId('matrix').addEventListener('pointerdown', chooseUnder);
	onKeys('matrix', {
		ArrowUp: () => moveCell(-1, 0),
		ArrowDown: () => moveCell(1, 0),
		ArrowLeft: () => moveCell(0, -1),
		ArrowRight: () => moveCell(0, 1),
		Enter: nextUsedCell,
	});
}
