#!/usr/bin/env bats
# The skills in examples/ do their jobs under the example ceiling.

load helpers

setup() {
    enter_box
    rm data/in.txt
    cp -R "$ROOT/examples/workspace/." .
    export CORDON_CEILING=$ROOT/examples/ceiling.yml
    skills=$ROOT/examples/skills
}

@test "csv-summary summarises what it was granted" {
    try cordon run "$skills/csv-summary/scripts/summarise.py" data/sales.csv
    expect_success 'wrote out/sales.md'
    grep -Fx '| units | 4 of 5 | 7 to 20, mean 12 |' out/sales.md
}

@test "csv-summary is refused the private folder, with the reason" {
    try cordon run "$skills/csv-summary/scripts/summarise.py" private/salaries.csv
    expect_error 1 ./private 'outside the ceiling'
    expect_absent out
    try cordon run --ceiling ci "$skills/csv-summary/scripts/summarise.py" private/salaries.csv
    expect_success 'wrote out/salaries.md'
}

@test "checksums notices a changed file" {
    cordon run "$skills/checksums/scripts/checksums.sh" record
    try cordon run "$skills/checksums/scripts/checksums.sh" check
    expect_success 'data is unchanged'
    echo east,kettle,1 >>data/sales.csv
    try cordon run "$skills/checksums/scripts/checksums.sh" check
    expect_status 1
    output_has data/sales.csv
}

@test "link-check finds a broken link" {
    need_tool node
    try cordon run "$skills/link-check/scripts/check.mjs"
    expect_success '2 links, 0 broken'
    rm docs/columns.md
    try cordon run "$skills/link-check/scripts/check.mjs"
    expect_status 1
    expect_output 'docs/index.md:3: no columns.md#columns' '1 links, 1 broken'
}
