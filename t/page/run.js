// run.js SUITE...: runs the tests of these files in one browser, as TAP. $ONLY picks some by a part of their title.
import { Viewer, launch } from './browser.js';
import { tests } from './suite.js';

for (const suite of process.argv.slice(2))
	await import(`./${suite}.js`);

const browser = await launch(), viewer = await Viewer.create(browser);
const chosen = tests.filter(({ title }) => title.includes(process.env.ONLY ?? ''));
for (const [index, { title, run, lack }] of chosen.entries()) {
	if (lack) {
		console.log(`ok ${index + 1} - ${title} # SKIP ${lack}`);
		continue;
	}
	await viewer.reset();
	await run(viewer).catch(error => viewer.complaints.push(String(error.stack)));
	console.log(`${viewer.complaints.length ? 'not ok' : 'ok'} ${index + 1} - ${title}`);
	for (const complaint of viewer.complaints) {
		console.log(complaint.replace(/^/gm, '#   '));
		process.exitCode = 1;
	}
}
await browser.close();
console.log(`1..${chosen.length}`);
