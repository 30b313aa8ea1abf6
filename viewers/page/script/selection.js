// The panel beside the timeline: the selected item with its source, or else the finding that is being looked at.
import { beginMove } from './address.js';
import { treeButton } from './calltree.js';
import { typicalSample } from './computing.js';
import { PARTS_MAX, describeCell, describeItem, samplesOfItem } from './details.js';
import { button, make, refill } from './dom.js';
import { findingGain, findingPlace } from './findings.js';
import { follow, leadsOf } from './pick.js';
import { data, traceFolder } from './run.js';
import { hasLane } from './slice.js';
import { pathBlock, sourceBlock } from './source.js';
import { holds } from './totals.js';
import { laneName, view } from './view.js';

/** @param {import('./pick.js').Lead} lead */
function leadButton(lead) {
	const { message, end } = lead;
	return button(end === 'send' ? `Follow to the send on ${laneName(message.lane)}` :
		`Follow to the receive on ${laneName(message.other)}`, () => {
		beginMove();
		follow(lead);
	});
}

/** From the outermost. A sample's path ends with itself.
 * @param {Item} item */
function pathNames({ kind, name, shape }) {
	const names = name && (kind !== 'sample' || !shape.path) ? [name] : [];
	for (let frame = shape.path; frame; frame = frame.caller)
		names.unshift(frame.routine);
	return names;
}

/** Computing has the source of its most sampled line.
 * @param {Slice} slice @param {Item} item */
function itemContent(slice, item) {
	const [samples] = item.kind === 'computing' ? samplesOfItem(slice, item).routines : [];
	const code = samples ? typicalSample(samples) : item, names = pathNames(code);
	return [...describeItem(slice, item),
		make('p.actions', ...leadsOf(slice, item).slice(0, PARTS_MAX).map(leadButton),
			item.kind !== 'message' && treeButton(names)),
		sourceBlock(code.site), pathBlock(names)];
}

/** @param {Slice} slice @param {Item | undefined} item @returns {Child[]} */
function selectionContent(slice, item) {
	const finding = data.report.findings[view.finding - 1], { pick } = view;
	const noSingleCalls = make('p.faint', traceFolder ? 'This is a summary. Zooming in reaches single calls.' :
		'This is a summary. Under the timeline are the parts that it holds in full, and the command for others.');
	if (item)
		return itemContent(slice, item);
	if (slice.grid && pick?.kind === 'cell' && hasLane(view, pick.lane) && holds(view, pick.time))
		return [...describeCell(slice, slice.grid, pick.lane, pick.time), noSingleCalls];
	if (finding)
		return [make('b', finding.headline), findingGain(finding), findingPlace(finding)];
	return [slice.grid ? noSingleCalls :
		make('p.faint', 'Click a call, some computing or a message to see what it is, with its source.')];
}

/** @param {Slice} slice @param {Item | undefined} item */
export function showSelection(slice, item) {
	refill('selection', selectionContent(slice, item));
}
