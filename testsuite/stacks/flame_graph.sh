# shellcheck shell=bash
# on: host
# In a browser, a flame graph draws names as text, with widths by weight, and zooms and searches.

run 0 tapster -o page.html -e 'probe oneshot {
    profile_format("flame", "<b>Title</b>", "samples")
    profile_add("operator<<\nmain", 60)
    profile_add("</script><script>document.title = 1</script>\n</pre>&amp;\nmain", 30)
    profile_add("say \"a;b\"\nmain", 10)
    profile_print()
  }'
assert_no_match page.html '(src|href)=|https?:'
cat >>page.html <<'END'
<script>
addEventListener('load', () => {
  const get = id => document.getElementById(id), boxes = () => [...get('graph').children], log = [document.title];
  const note = step => log.push('-- ' + step, ...boxes().map(box =>
    `${Math.round(100 * box.offsetWidth / get('graph').offsetWidth)} ${box.textContent} ${box.className}`.trim()));
  note('drawn');
  boxes().find(box => box.textContent.startsWith('</pre>')).click();
  note('zoomed');
  get('reset').click();
  get('search').value = 'r<<|^say';
  get('search').dispatchEvent(new Event('input'));
  note(get('matched').textContent);
  document.documentElement.textContent = `\nLOG ${btoa(log.join('\n') + '\n')}\n`;
});
</script>
END
run 0 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/browser" --dump-dom "file://$PWD/page.html"
sed -n 's/^LOG //p' stdout | base64 -d >log
assert_file log <<'END'
<b>Title</b>
-- drawn
100 all
100 main
30 </pre>&amp:
30 </script><script>document.title = 1</script>
60 operator<<
10 say "a:b"
-- zoomed
100 all caller
100 main caller
100 </pre>&amp:
100 </script><script>document.title = 1</script>
-- Matched: 70 samples, 70.00%
100 all
100 main
30 </pre>&amp:
30 </script><script>document.title = 1</script>
60 operator<< match
10 say "a:b" match
END

# In JSON, the other two formats give a row for each stack.
for format in folded text; do
    run 0 tapster --format=json -e 'probe oneshot {
        profile_format("'$format'", "", "samples")
        profile_add("inner\nmain", 60)
        profile_print()
      }'
    assert_equal '["main;inner",60]' "$(jq -c 'select(.type == "row").fields | [.stack, .weight]' stdout)"
done
