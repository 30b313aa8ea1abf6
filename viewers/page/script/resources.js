// The tabs of threads, files and memory.
import { move } from './address.js';
import { drawTimeAxis } from './axis.js';
import { bringIntoSight, button, byId, freshCanvas, make, refill, write } from './dom.js';
import { capitalized, humanBytes, nanoseconds, plural, roundStep } from './format.js';
import { data, timingAt } from './run.js';
import { COMPUTING, FILE_IO, SENDING, WAITING, expandRuns, legendKey, looks } from './states.js';
import { bytesFigure, countFigure, makeTable, meter, moreRows, nameCell, tableRow, timeFigure } from './tables.js';
import { NEUTRAL, inks } from './theme.js';

const NODES_UNFOLDED = 4;
const CHART = { left: 62, top: 10, height: 200, bottom: 24 };
const THREAD_USES = /** @type {const} */ ([['busy', looks[COMPUTING].colour], ['calls', looks[SENDING].colour],
	['waiting', looks[WAITING].colour], ['idle', NEUTRAL]]);

/** @param {number} time in seconds */
const secondsFigure = time => timeFigure(nanoseconds(time));

/** @param {number} node */
const nodeTitle = node => `${capitalized(data.noun)} ${node}`;

/** @param {ThreadRow[]} threads of one node @param {number} longest life @param {boolean} open */
function threadsOfNode(threads, longest, open) {
	const { node } = threads[0], row = timingAt(0).nodes.indexOf(node);
	const table = makeTable(['thread', '', 'life', ...THREAD_USES.map(([use]) => use)], threads.map(thread => tableRow(
		nameCell(`${thread.thread}${thread.name ? ` (${thread.name})` : ''}`),
		meter(...THREAD_USES.map(([use, colour]) => /** @type {[number, string]} */ ([thread[use] / longest, colour]))),
		secondsFigure(thread.life), ...THREAD_USES.map(([use]) => secondsFigure(thread[use])))));
	const onTimeline = row >= 0 && button('Show on the timeline', () => {
		move({ tab: 'timeline', row, rows: 1, unfolded: true });
		bringIntoSight('run', 'start');
	});
	const title = make('summary', make('b', nodeTitle(node)), ` ${plural(threads.length, 'thread')}`);
	return Object.assign(make('details', title, make('div.scrolls', table), make('p.actions', onTimeline)), { open });
}

/** @param {Table<ThreadRow>} threads */
export function fillThreads({ rows, more }) {
	const longest = Math.max(...rows.map(({ life }) => life));
	const nodes = [...new Set(rows.map(({ node }) => node))];
	if (more && nodes.length > 1)
		nodes.pop(); // some of its threads may be missing
	const shown = nodes.map(number => rows.filter(({ node }) => node === number));
	refill('threads', [make('p.legend', ...THREAD_USES.map(([label, colour]) => legendKey({ label, colour }))),
		...shown.map((threads, i) => threadsOfNode(threads, longest, i < NODES_UNFOLDED)),
		moreRows(more + rows.length - shown.flat().length, 'tally/threads')]);
}

/** @param {Table<FileRow>} files */
export function fillFiles({ rows, more }) {
	refill('files', [makeTable(['file', 'operation', '', 'time', 'count', 'bytes', 'a second', `${data.noun}s`],
		rows.map(({ file, op, transfers, bytes, time, rate, nodes }) => tableRow(nameCell(file), op ?? '-',
			meter([time / rows[0].time, looks[FILE_IO].colour]), secondsFigure(time), countFigure(transfers),
			bytesFigure(bytes || null), bytesFigure(rate), countFigure(nodes)))), moreRows(more, 'tally/io')]);
}

/** @param {Table<MemoryRow>} memory */
export function fillMemory({ rows, more }) {
	const [largest, ...others] = data.report.curves.nodes;
	refill('memory-legend', [legendKey({ label: `${data.noun} ${largest.node}, the largest`, colour: 'var(--accent)' }),
		others.length > 0 && legendKey({ label: `${plural(others.length, 'other')}`, colour: NEUTRAL })]);
	refill('memory', [makeTable([data.noun, '', 'first', 'peak', 'last', 'growth a step', 'a second', 'in routine'],
		rows.map(({ node, first, peak, last, growth, rate, routine }) => tableRow(String(node),
			meter([peak / rows[0].peak, looks[COMPUTING].colour]),
			...[first, peak, last, growth || null, rate || null].map(bytesFigure), nameCell(routine)))),
	moreRows(more, 'tally/memory')]);
}

/** @param {CanvasRenderingContext2D} pen @param {Float64Array} sizes @param {number} width @param {number} most */
function strokeCurve(pen, sizes, width, most) {
	pen.beginPath();
	sizes.forEach((size, i) => {
		for (const edge of size ? [i, i + 1] : [])
			pen.lineTo(CHART.left + width * edge / sizes.length, CHART.top + CHART.height * (1 - size / most));
	});
	pen.stroke();
}

export function drawMemory() {
	const { curves } = data.report, { left, top, height, bottom } = CHART, width = byId('curves').clientWidth - left;
	const pen = freshCanvas('curves', left + width, top + height + bottom);
	const all = curves.nodes.map(({ sizes }) => expandRuns(sizes, curves.points));
	const step = roundStep(Math.max(...all[0]) / 5), most = Math.ceil(Math.max(1, ...all[0]) / step) * step;
	for (let size = 0; size <= most; size += step) {
		const y = Math.round(top + height * (1 - size / most));
		write(pen, size ? humanBytes(size) : '0', left - 8, y, 'right', inks.faint);
		pen.fillStyle = inks.rule;
		pen.fillRect(left, y, width, 1);
	}
	drawTimeAxis(pen, curves, { left, width }, top + height + 15, top + height);
	all.reverse().forEach((sizes, i) => {
		const isLargest = i === all.length - 1;
		Object.assign(pen, { strokeStyle: isLargest ? inks.accent : NEUTRAL, lineWidth: isLargest ? 2 : 1 });
		strokeCurve(pen, sizes, width, most);
	});
}
