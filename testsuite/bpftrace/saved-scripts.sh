# shellcheck shell=bash
# on: host
# A script gives the same result however an editor saved it, and wherever its language is learned from.
# shellcheck disable=SC2016

cat >clean.bt <<'END'
#!/usr/bin/env bpftrace
// Größe
#define LIMIT 3
#define LONG (LIMIT + \
              1)
struct pair { int left;
              int right; };
begin {
  /* 大 */
  printf("%d %d é\n", LONG, sizeof(struct pair));
  @["k"] = count();
}
// The last line is a comment.
END
printf '4 8 é\n\n\n@[k]: 1\n' >expected

sed 's/$/\r/' clean.bt >crlf.bt
{ printf '\xef\xbb\xbf' && cat clean.bt; } >bom.bt
head -c -1 clean.bt >unended.bt
{ printf '\xef\xbb\xbf' && head -c -2 crlf.bt; } >all.bt
cp all.bt by-first-line
tail -n +2 clean.bt >by-text
for script in {clean,crlf,bom,unended,all}.bt by-first-line by-text; do
    run 0 tapster "$script"
    assert_file stdout <expected
    assert_empty stderr
    run 0 tapster - <"$script"
    assert_file stdout <expected
    run 0 tapster -e "$(<"$script")"
    assert_file stdout <expected
done

# Places count lines and characters as an editor does.
printf '\xef\xbb\xbfbegin {\r\n  print(nonsense);\r\n}' >wrong.bt
run 1 tapster wrong.bt
assert_match stderr '^wrong.bt:2:9: error: .*nonsense'

iconv -t UTF-16 clean.bt >wide.bt
run 1 tapster wide.bt
assert_match stderr 'UTF-16'

# An error is reported in the language that the text resembles.
run 1 tapster -e 'begin { @ = cuont(); }'
assert_match stderr '^<input>:1:13: error: .*cuont'
run 1 tapster -e 'probe begin { printl(1) }'
assert_match stderr "println"
run 1 tapster --language=systemtap clean.bt
run 1 tapster --language=bpftrace -e 'probe oneshot { println(1) }'
