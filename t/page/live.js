// The page of a running job. This takes over the browser's clock for good, so it must be the last file to run.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { test } from './suite.js';

test('the page of a running job keeps up, but not under a close look', async viewer => {
	await viewer.page.clock.install();
	await viewer.open('live/view/index.html', '#time=0.001-0.002');
	copyFileSync('live/later.html', 'live/view/index.html');
	await viewer.page.clock.fastForward('30:00');
	assert.match(await viewer.text('#live'), /it waits while you look closely/);
	assert.match(await viewer.text('#extent'), /^4 nodes/);
	await viewer.page.click('#whole');
	await viewer.page.clock.fastForward('30:00');
	await viewer.page.clock.fastForward('30:00');
	await viewer.waitFor('#extent', '2 nodes');
});
