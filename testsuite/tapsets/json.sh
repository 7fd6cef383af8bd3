# shellcheck shell=bash
# on: host
# The JSON files are well formed however long they get, and whatever the strings hold.

cat >metrics.stp <<'END'
probe begin {
  json_set_prefix("shop")
  json_add_numeric_metric("open", "Whether it is \"open\"", "count")
  json_add_string_metric("sign", "")
  json_add_array("shelves", "By aisle")
  json_add_array_numeric_metric("shelves", "items", "", "")
  json_add_array_string_metric("shelves", "label", "What is on it")
  try { json_add_array_string_metric("none", "label", "") } catch (message) { println(message) }
}
probe json_data {
  @json_output_data_start
  for (i = 0; i < 400; i++) {
    @json_output_array_numeric_value("shelves", sprint(i), "items", -i)
    @json_output_array_string_value("shelves", sprint(i), "label", sprintf("%200d", i))
  }
  @json_output_string_value("sign", "\"},\n\\ż\377")
  @json_output_numeric_value("open", 1)
  @json_output_data_end
}
END
for executor in '' --executor=bpf; do
    # shellcheck disable=SC2016 # the command's own shell expands it
    run 0 tapster $executor metrics.stp -c 'sh -c "for f in data metadata; do cat /run/tapster/tapster_\$PPID/\$f.json >\$f; done"'
    assert_equal "there is no JSON array 'none'" "$(<stdout)"
    assert_empty stderr
    assert_equal '[1,"\"},\n\\ż\\xff",400,-79800,"399",200]' \
        "$(jq -c '[.open, .sign, (.shelves | length, (map(.items) | add), .[-1].__id, (.[7].label | length))]' data)"
    assert_equal '["shop","Whether it is \"open\"","count","string","/__id","/label"]' \
        "$(jq -c '[.prefix, (.metrics | .[0].description, .[0].units, .[1].type, .[2].index, .[2].metrics[1].pointer)]' metadata)"
done
