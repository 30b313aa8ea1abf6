// The tabs under the strip. Only those have a button for which the run has something to show.
import { TABS, move } from './address.js';
import { showCallTree } from './calltree.js';
import { bringIntoSight, button, byId, changeWatcher, refill } from './dom.js';
import { drawMemory, fillFiles, fillMemory, fillThreads } from './resources.js';
import { data } from './run.js';
import { inks } from './theme.js';
import { view } from './view.js';

const { threads: threadTable, files: fileTable, memory: memoryTable } = data.report;

/** @type {Record<string, {title: string, has: unknown, fill?: () => void, draw?: () => void}>} */
const TAB_CONTENTS = {
	timeline: { title: 'Timeline', has: true },
	tree: { title: 'Call tree', has: data.report.tree.length > 1, draw: showCallTree },
	threads: { title: 'Threads', has: threadTable, fill: () => threadTable && fillThreads(threadTable) },
	files: { title: 'Files', has: fileTable.rows.length, fill: () => fillFiles(fileTable) },
	memory: { title: 'Memory', has: memoryTable.rows.length, fill: () => fillMemory(memoryTable), draw: drawMemory },
};

const tabChanged = changeWatcher();

/** @param {string} tab */
function openTab(tab) {
	move({ tab });
	bringIntoSight('run', 'start');
}

/** Leads to a tab from elsewhere, if the run has it.
 * @param {string} tab */
export const tabLink = tab => !!TAB_CONTENTS[tab].has && button(`Show the ${tab}`, () => openTab(tab));

/** @param {string} tab */
function tabButton(tab) {
	const element = button(TAB_CONTENTS[tab].title, () => openTab(tab));
	element.dataset.key = tab;
	element.setAttribute('aria-current', String(tab === view.tab));
	return element;
}

export function showTab() {
	view.tab = TAB_CONTENTS[view.tab].has ? view.tab : TABS[0];
	if (!tabChanged(view.tab, view.root, view.branch, inks.isDark, byId('tabs').clientWidth))
		return;
	refill('tabs', TABS.filter(tab => TAB_CONTENTS[tab].has).map(tabButton));
	for (const tab of TABS)
		byId(`${tab}-tab`).hidden = tab !== view.tab;
	const content = TAB_CONTENTS[view.tab];
	content.fill?.();
	content.fill = undefined;
	content.draw?.();
}
