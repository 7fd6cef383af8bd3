# shellcheck shell=bash disable=SC2016
# on: host guests
# Variables have the program's own values, whichever compiler and options built it.
source=$TOP/testsuite/workloads/orders.c
cat >script.stp <<'END'
probe process.function("price") {
  println(ppfunc(), " ", $order$, " ", $discount, " ", $orders_seen, " ", @var("table@orders.c")[3])
}
probe process.function("twice").inline { println(ppfunc(), " ", $half) }
probe process.function("price").label("refuse") { println("refuse ", $total) }
probe process.statement("*@orders.c:" @1) { println("priced ", $total) }
probe process.function("price").return { println($$return, " ", $orders_seen, " ", $own_count, " ", $order->lane) }
probe process.function("stretch") { println($span$, " ", $more) }
probe process.function("stretch").return { println($return$, " ", @entry($span->length)) }
probe process.function("many").call { println($$parms) }
probe process.statement("forget@orders.c:" @2) { println("forgot ", $early, " ", $i) }
probe process.provider("shop").mark("sold-out") { println($$provider, " ", $$name, " ", user_string($arg1)) }
probe process.mark("siz*") { println($$parms, " ", $item$) }
probe process.plt("getppid") { println("calling ", $$name) }
probe process.plt("getppid").return { println("parent ", returnval() == target()) }
END
cat >expected <<'END'
price {.id=3, .urgent=1, .lane=19, .change=-2, .item="bolts"} 4 40 44
twice 3
twice 4
priced 14
return=0xe 41 6 19
price {.id=-9, .urgent=0, .lane=7, .change=5, .item="bolts"} 1 41 44
twice -9
twice 1
refuse -16
return=0xffffffffffffffef 41 6 7
{.start=100, .length=-5, .step=3} 7
{.start=102, .length=2, .step=3} -5
a=0x1 b=0x2 c=0x3 d=0x4 e=0x5 f=0x6 g=0xfffffffffffffff9 h=0x10000000000
forgot 77 0
forgot 77 1
shop sold__out bolts
$arg1=0xfffffffffffffffe $arg2=0xffff $arg3=0xfffffffffffffff9 $arg4=0x17 $arg5=0x21 "bolts"
calling getppid
parent 1
END

line_of() { grep -n "line: $1" "$source" | cut -d: -f1; }

check() {
    run 0 tapster script.stp -c "$1" "$(line_of priced)" "$(line_of forgot)"
    assert_empty stderr
    assert_file stdout <expected
}

check orders
[[ $PLACE == host ]] || exit 0

# Two kinds of point may share the address of a mark that has a semaphore.
address=$(readelf -n "$(command -v orders)" | awk -F '[ ,]+' '/Name: sold__out/ { getline; print $3 }')
run 0 tapster -c orders -e "probe process.statement($address) { println(1) } probe process.mark(\"sold__out\") { println(2) }"
assert_equal '1 2' "$(xargs <stdout)"

for build in 'gcc -O0' 'gcc -O2 -no-pie -fcf-protection -Wl,-z,ibtplt,-z,now' 'gcc -O2 -gdwarf-4 -gz -flto' \
    'clang -O0' 'clang -O2'; do
    $build -g -pthread -o built "$source"
    check ./built
done

for build in {gcc,clang}' -O2 -gdwarf-'{4,5}' '{-fdebug-types-section,-gsplit-dwarf} \
    'clang -O2 -gdwarf-'{4,5}' -gsplit-dwarf -fdebug-types-section' 'gcc -O0 -gsplit-dwarf'; do
    $build -g -pthread -c "$source"
    gcc -pthread -o formed orders.o
    check ./formed
done

# dwz moves what two programs share to a supplement, in GNU's form or in that of DWARF 5.
for version in 4 5; do
    gcc -O2 -gdwarf-$version -pthread -o whole "$source"
    for form in --quiet --dwarf-5; do
        cp whole shared
        cp whole twin
        dwz $form -m supplement -r shared twin
        check ./shared
    done
done
for file in shared supplement built; do objcopy --compress-debug-sections=zstd $file; done
check ./shared
check ./built

# GCC tells apart the statements that share an instruction.
for version in {4,5}' '{-gz,-gsplit-dwarf}; do
    # shellcheck disable=SC2086
    gcc -O2 -gdwarf-$version -pthread -o viewed "$source"
    run 0 tapster -c ./viewed "$(line_of shifted)" -e '
        probe process.function("shift") { println($count) }
        probe process.statement("shift@*:" @1) { println($count) }
        probe process.statement("shift@*+3") { println($count) }'
    assert_equal '1 6 12' "$(xargs <stdout)"
done

objcopy --only-keep-debug --compress-debug-sections=zstd built built.debug
objcopy --strip-all --add-gnu-debuglink=built.debug built
check ./built

# Symbols alone give arguments by number, and so do addresses.
gcc -O2 -pthread -o bare "$source"
address=0x$(nm bare | awk '$3 == "many" { print $1 }')
run 0 tapster -c ./bare -e "
    probe process.function(\"man?\") { println(ppfunc(), \" \", int_arg(1), \" \", int_arg(7), \" \", long_arg(8)) }
    probe process.statement($address) { println(ppfunc(), \" \", @defined(\$a), \" \", user_int(&@var(\"orders_seen\"))) }
    probe process.function($address).return { println(returnval(), \" \", @entry(int_arg(2))) }"
assert_file stdout <<END
many 1 -7 1099511627776
many 0 41
1099511627790 2
END
