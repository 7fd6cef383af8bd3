// A known call tree, which passes through native code: run -> sortWith -> (V8's sort) -> compare -> heavy or
// light -> spin. "node tree.js MILLISECONDS" uses that much CPU time. "node tree.js wait" blocks in it instead.
const fs = require('fs');
const waits = process.argv[2] === 'wait';

function spin(rounds) {
  if (waits) {
    fs.writeSync(1, 'waiting\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (Math.imul(sum, 31) + i) & 0xfffff;
  return sum;
}

function heavy(rounds) { return spin(3 * rounds) + 1; }
function light(rounds) { return spin(rounds) + 1; }
function compare(a, b) { return heavy(rounds) + light(rounds) + a - b; }
function sortWith() { return [2, 1].sort(compare).length; }

function run(milliseconds) {
  const start = process.cpuUsage().user;
  do for (let i = 0; i < 4e6 / rounds; i++) sortWith();
  while (process.cpuUsage().user - start < milliseconds * 1000);
}

const rounds = Number(process.argv[3] || 100000);
run(Number(process.argv[2]));
