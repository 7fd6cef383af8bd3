# shellcheck shell=bash disable=SC2016
# on: host guests
# timeout: 300
# python3.module().function() sees each call, return and line of the functions that it names, and no others.
# shellcheck source=testsuite/lib/interpreters.sh
. "$TOP/testsuite/lib/interpreters.sh"

mkdir shop
cat >shop/__init__.py <<'END'
def price(count, name):
    total = count * 3
    return total
class Cart:
    def add(self, item): return item
def add(item): return lambda: item
END
cat >main.py <<'END'
import shop
def price(count, name): pass
for count in range(100): price(count, "")
shop.price(-2**40, "größe €")
shop.price(True, None)
shop.Cart().add([])
shop.add(7)
END

# trace PYTHON SCRIPT
trace() { run 0 tapster -c "$1 -S $PWD/main.py" -e "$2"; }
calls='
  probe python3.module("shop").function("price") { printdln(" ", funcname, lineno, $count, $name) }
  probe python3.module("sh?p").function("pr*@shop/*.py").return { printdln(" ", pp(), lineno, $total) }
  global others
  probe python3.module("main").function("*").call { others++ }
  probe end { println(others) }'
cat >expected <<'END'
price 1 -1099511627776 'größe €'
python3.module("sh?p").function("pr*@shop/*.py").return 3 -3298534883328
price 1 True None
python3.module("sh?p").function("pr*@shop/*.py").return 3 3
100
END
trace /usr/bin/python3 "$calls"
assert_file stdout <expected

trace /usr/bin/python3 '
  probe python3.module("shop").function("Cart.add") { println("method ", substr($item, 0, 18)) }
  probe python3.module("shop").function("add") { println("function ", $item) }
  probe python3.module("shop").function("price@*:1-2,9") { println("line ", lineno) }
  probe python3.module("shop").function("price@*+2") { println("total ", $total) }'
assert_file stdout <<'END'
line 2
total -3298534883328
line 2
total 3
method <list object at 0x
function 7
END

[[ $PLACE == host ]] || exit 0 # the rest does not depend on the kernel
refuses() {
    run 1 tapster -c "$1 -S $PWD/main.py" -e "probe python3.module(\"shop\").$2"
    assert_match stderr "$3"
}
refuses /usr/bin/python3 'function("price") { println($absent) }' "has no parameter or local variable 'absent'"
refuses /usr/bin/python3 'function("price") { println($total) }' "variable 'total' has no value here"
refuses /usr/bin/python3 'function("price@*:x") {}' "':x' is not a line"
refuses /usr/bin/true 'function("price") {}' 'is not a Python interpreter'
refuses future_python 'function("price") {}' "has no mark 'function__entry', which this probe needs"

has_other_interpreters || exit 0
# A probe looks for the interpreter in $PATH, but not behind another release's loader.
for version in bullseye:python3.9 forky:python3.15; do
    python=$(other_interpreter "${version%:*}" "${version#*:}")
    ln -sf "${python##* }" python3
    PATH=$PWD:$PATH start_tracing -e "$calls"
    $python -S "$PWD/main.py"
    stop_tracing
    assert_file stdout <expected
done
