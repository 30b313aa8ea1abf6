// The page of two runs, side by side.
import { byId, make, refill, setText } from './dom.js';
import { humanTime, nanoseconds, plural } from './format.js';
import { sketchLegend, sketchPair } from './sketch.js';
import { given, legendKey } from './states.js';
import { countFigure, makeTable, meter, moreRows, nameCell, tableRow, timeFigure } from './tables.js';
import { NEUTRAL, startTheme } from './theme.js';

const SIDE_COLOURS = [NEUTRAL, 'var(--accent)'];

const { sides, summary, steps, profile, waits } = /** @type {DiffData} */ (given);
const sideNames = sides.map(({ name }) => name);

/** The cells that each table ends with.
 * @param {Change} row @param {number} most the longest time in the table */
function changeCells({ time_a: before, time_b: after, change, percent }, most) {
	const sign = change > 0 ? '+' : '', tone = change > 0 ? 'span.worse' : change < 0 ? 'span.better' : 'span';
	return [make('span.meters', ...[before, after].map((time, side) => meter([time / most, SIDE_COLOURS[side]]))),
		timeFigure(nanoseconds(before)), timeFigure(nanoseconds(after)),
		make(tone, sign, timeFigure(nanoseconds(change))), percent === null ? '-' : `${sign}${percent.toFixed(2)}%`];
}

/**
 * @template {Change} Row
 * @param {string} id also the table's file @param {Table<Row>} table
 * @param {string[][]} headings before and after those of the change @param {(row: Row) => Child[][]} cellsOf likewise
 */
function showChanges(id, { rows, more }, headings, cellsOf) {
	const most = Math.max(...rows.flatMap(row => [row.time_a, row.time_b]));
	byId(`${id}-section`).hidden = !rows.length;
	refill(id, [makeTable([...headings[0], '', ...sideNames, 'change', 'percent', ...headings[1]], rows.map(row => {
		const [before, after] = cellsOf(row);
		return tableRow(...before, ...changeCells(row, most), ...after);
	})), moreRows(more, id)]);
}

function showTables() {
	showChanges('steps', steps, [['part of a step', 'phase'], ['beyond the spread']],
		row => [[row.part, String(row.phase ?? '-')], [row.real]]);
	showChanges('profile', profile, [['name'], sideNames.map(name => `calls in ${name}`)],
		row => [[nameCell(row.name)], [countFigure(row.calls_a), countFigure(row.calls_b)]]);
	showChanges('waits', waits, [['site', 'pattern', sides[0].noun], []],
		row => [[nameCell(row.site), row.pattern, String(row.node)], []]);
	refill('sides', sides.map(({ name }, side) => legendKey({ label: name, colour: SIDE_COLOURS[side] })));
}

function showSketches() {
	const typical = sides.flatMap(({ name, number, step }) =>
		step ? { label: `${name}, step ${number}`, sketch: step } : []);
	refill('sketches', [make('div.halves',
		sketchPair('The whole run', sides.map(({ name, whole, span }) => ({ label: name, sketch: whole, time: span }))),
		typical.length === 2 && sketchPair('The step of median length', typical)),
	sketchLegend(sides.flatMap(({ whole, step }) => step ? [whole, step] : [whole]))]);
}

/** Its first paragraph is the answer. An indented line is an item of a list. */
function showSummary() {
	const [answer, ...paragraphs] = summary.trim().split('\n\n').map(text => text.split('\n'));
	refill('summary', [...answer.map(line => make('h3', line)), ...paragraphs.map(lines =>
		make('p', ...lines.map(line => make(line.startsWith(' ') ? 'span.item' : 'span.line', line.trim()))))]);
}

/** @param {Side} side */
function sideSection({ name, program, noun, nodes, span, findings, failure }) {
	return make('section.wide', make('h2', name, ' ', make('span.faint',
		[program, plural(nodes, noun), humanTime(span)].filter(Boolean).join(', '))), failure && make('p', failure),
	findings.length ? make('ol', ...findings.map(({ headline }) => make('li', headline))) :
		make('p.faint', 'The diagnosis has no findings.'));
}

startTheme(() => {});
setText('title', sideNames.join(' against '));
document.title = `${sideNames.join(' against ')} - aimsfs`;
showSummary();
showSketches();
refill('findings', sides.map(sideSection));
showTables();
