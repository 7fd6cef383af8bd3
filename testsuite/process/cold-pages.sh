# shellcheck shell=bash disable=SC2016
# on: host guests
# A uprobe waits for pages that are not resident, and each of its hits still takes effect once. The returns
# that the kernel passes over are counted.
cat >cold.stp <<'END'
global hits, seen, locked, returns, paired
function show(text) { println(user_string_quoted(text)) }

probe process.function("plain") {
  if (locked < 0) next
  print("plain ")
  printf("[%s] %d %s\n", user_string($first), strlen(user_string($first)), user_string(pointer_arg(2)))
}
probe process.function("after_changes") {
  hits++
  locked = locked + 1
  first = $first
  seen[user_string(first)]++
  show($second)
}
probe process.function("at_return").return {
  println(@entry(user_string($first)), " ", user_char(@entry($second)))
}
probe process.function("with_bad_pointer") {
  try { user_string($first) } catch (why) { println(why) }
  println(user_string($second), " ", user_string($first, "fallback"), " ", user_int(0))
}
probe process.function("in_loop") {
  for (i = 0; text = user_long($first + 8 * i); i++) printf("%s;", user_string(text))
  println("")
}
probe process.function("descend").return { returns++ }
probe process.function("descend").return { paired += @entry(int_arg(1)) == returnval() }
probe end { printdln(" ", hits, locked, seen["two"], returns, paired) }
END
cat >expected <<'END'
plain [one] 3 across pages
plain [] 0 after an empty one
"across again"
three 102
user string copy fault at 0x1000
five fallback 0
six;seven;eight;
1 1 1 64 64
END
run 0 tapster cold.stp -c cold_paths
assert_file stdout <expected
assert_match stderr '^tapster: warning: 1 value replaced because user memory was unreadable'
assert_match stderr '^tapster: warning: 72 returns missed by the kernel'
assert_equal 2 "$(wc -l <stderr)"

run 0 tapster -u -t --format=json cold.stp -c cold_paths
assert_match stdout '"point": ?"process.function\(\\"plain\\"\)".*"count": ?2,'
assert_match stdout '"type": ?"losses".*"user_memory": ?1,.*"kernel_returns": ?72,'
