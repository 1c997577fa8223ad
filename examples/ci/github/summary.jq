# A result as Markdown. The command chose the names, so they may not close their code span.
def code: "`" + gsub("[`[:cntrl:]]"; "?") + "`";
"\n### cordon: \(.status), status \(.exit_code)\n",
(.error // empty | "- error: " + code),
(.connections // [] | .[] | "- reached " + ("\(.host):\(.port)" | code) + " (\(.count))"),
(.denied[] | "- refused \(.operation) " + (.target | code)),
(.unenforced[] | "- not enforced here: " + code)
