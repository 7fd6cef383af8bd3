# shellcheck shell=bash
# on: host
# A script gives the same result however an editor saved it, or a message that names the cause.
printf '# Größe\nprobe begin { // why\n  println("größe"); exit()\n}\n' >clean.stp

sed 's/$/\r/' clean.stp >crlf.stp
tr '\n' '\r' <clean.stp >cr.stp
{ printf '\xef\xbb\xbf' && cat crlf.stp; } >marked.stp
head -c -1 clean.stp >unended.stp
for form in clean crlf cr marked unended; do
    run 0 tapster $form.stp
    assert_file stdout <<<größe
done

iconv -f UTF-8 -t UTF-16 clean.stp >wide.stp
run 1 tapster wide.stp
assert_match stderr 'wide.stp is in UTF-16'
