# shellcheck shell=bash disable=SC2016
# on: host guests
# C++ functions go by their source names, and an exception passes through a return probe unharmed.
check() {
    run 0 tapster -c "$1" -e '
        probe process.function("shop::Till::add") { println(ppfunc(), " ", $this->sum, " ", $this->number, " ", $amount) }
        probe process.function("add").return { println(ppfunc(), " of ", $amount, " gives ", $return) }
        probe process.function("shop::larger*") { println(ppfunc(), " ", $$parms) }
        probe process.function("main") {
          println(@var("bank::opened"), @var("shop::opened"), " ", &@cast(0, "bank::Till")[1], " ", &@cast(0, "shop::Till")[1])
        }'
    assert_file stdout <<END
12 3 16
shop::Till::add 100 7 5
add of 5 gives 105
shop::Till::add 105 7 1
add of 1 gives 110
shop::larger<long> left=0x3 right=0x9
shop::Till::add 110 7 -1
END
    assert_file stderr <<<refused
}

check tills
[[ $PLACE == host ]] || exit 0
strip -g -o bare "$(command -v tills)"
run 0 tapster -c ./bare -e 'probe process.function("Till::a*").return { println(ppfunc(), " ", returnval()) }
                            probe process.function("_ZN4shop6larger*") { println(ppfunc()) }'
assert_file stdout <<END
shop::Till::add 105
shop::Till::add 110
shop::larger<long>
END

# Classes in units of their own, in a .dwo file, and in a supplement.
for options in '-gdwarf-'{4,5}' -fdebug-types-section' -gsplit-dwarf ''; do
    # shellcheck disable=SC2086
    g++ -O2 -g $options -o built "$TOP/testsuite/workloads/tills.cc"
    [[ $options ]] || { cp built twin && dwz --dwarf-5 -m supplement -r built twin; }
    check ./built
done
