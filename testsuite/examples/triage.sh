# shellcheck shell=bash
# on: host
# The options of --triage, and its page in a browser. The tests in triage/ stage the incidents.

run 0 tapster --triage --help
assert_match stdout '^Usage: +triage'
run 1 tapster --triage -G duration=soon
assert_match stderr 'duration must be a whole number'

# The end of the command ends the run, and a format that is given beats the name of the file.
run 0 tapster --triage -G duration=0 -G format=text -o text.html -c true
assert_match text.html '^Watched process [0-9]+ for '
assert_match text.html '^Nothing stands out'

# The workloads end with this script.
cat >hostile <<'END'
#!/bin/bash
incidents locker '' '</script><img>&' >/dev/null &
incidents locker '' $'</pre><b>"\n\e[2J' >/dev/null &
incidents hog '' '<svg onload=f()' >/dev/null &
sleep 3
END
chmod +x hostile
run 0 tapster --triage -G duration=2 -c ./hostile
assert_match stdout '^ +[0-9]+ </pre><b>\\"\\n\\033\[2J +[0-9]+ ms$'
assert_no_match stdout $'\e'

run 0 tapster --triage -G duration=2 -o page.html -c ./hostile
assert_no_match page.html '(src|href)=|https?:'
cat >>page.html <<'END'
<script>
addEventListener('load', () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const texts = (label, selector, root) => all(selector, root).map(element => `${label}: ${element.textContent}`);
  const [cpu, waits] = all('.flame');
  const log = [`elements: ${[...new Set(all('*').map(element => element.localName))].sort().join(' ')}`,
    `scripts: ${document.scripts.length}`, ...texts('finding', 'h2'), ...texts('program', 'td:nth-child(2)'),
    ...texts('next', 'code'), ...texts('figure', 'figcaption'), ...texts('cpu', '.graph div', cpu),
    ...texts('waits', '.graph div', waits), `height: ${waits.querySelector('main').offsetHeight}`];
  all('.graph div', waits).find(box => box.textContent.endsWith('<img>&')).click();
  log.push(...texts('zoomed', '.caller'));
  document.documentElement.textContent = `\nLOG ${btoa(log.join('\n') + '\n')}\n`;
});
</script>
END
run 0 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/browser" --dump-dom "file://$PWD/page.html"
sed -n 's/^LOG //p' stdout | base64 -d >log
mv log stdout && rm stderr
while read -r line; do
    grep -qxF -- "$line" stdout || fail "the page lacks: $line"
done <<'END'
elements: article body button code div figcaption figure footer h1 h2 head header html input main meta p pre script section span style table tbody td title tr
scripts: 2
program: </script><img>&
program: </pre><b>\"\n\033[2J
figure: Microseconds of each wait: locks
cpu: <svg onload=f()
cpu: spin
waits: </script><img>&
waits: </pre><b>"??[2J
waits: hold_mutex
zoomed: locks
END
assert_match stdout '^finding: [0-9]\. locks: threads waited [0-9]+ ms for mutexes'
assert_match stdout '^next: tapster --example mutex-contention '
assert_match stdout '^height: [1-9][0-9]{2}$'

# Eight threads cannot wait for longer than eight times the run.
run 0 tapster --triage --format=json -G duration=2 -c 'incidents locker'
assert_equal true "$(jq -s 'map(select(.type == "row").fields) | .[0].watched_ms as $watched | map(select(.kind == "locks")) |
    .[1].program == "locker" and .[1].unit == "ms" and .[1].amount <= 8 * ($watched + 1) and
    .[2].command == "tapster --example mutex-contention -x \(.[1].pid) -T 10"' stdout)"
