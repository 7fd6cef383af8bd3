// A known call tree, which passes through native code: run -> sortWith -> (V8's sort) -> compare -> heavy or
// light -> spin. It prints "ready" and reads a line. Then "node tree.js MILLISECONDS [ROUNDS]" uses that much CPU
// time, and "node tree.js wait" blocks in the tree.
const fs = require('fs');
const waits = process.argv[2] === 'wait';

function spin(rounds) {
  if (waits) {
    fs.writeSync(1, 'waiting\n');
    fs.readSync(0, Buffer.alloc(1));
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
fs.writeSync(1, 'ready\n');
fs.readSync(0, Buffer.alloc(1));
run(Number(process.argv[2]));
