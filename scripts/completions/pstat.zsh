#compdef pstat

_pstat_fields() {
    local -a keys
    local -aU sections
    keys=(${${(f)"$(_call_program fields $words[1] --list-fields)"}[2,-1]%%$'\t'*})
    keys=(${keys:#(threads|fds|maps|tree)*})
    sections=(${keys%%.*})
    _values -s , field $sections $keys
}

_pstat_pids() {
    local -a processes
    processes=(${(f)"$(ps -A -o pid,comm | awk 'NR > 1 { print $1 ":" $2 }')"})
    compset -P '*,'
    _describe 'process' processes
}

local tools='ps top pmap'
[[ $OSTYPE == darwin* ]] && tools='ps top vmmap footprint'

_arguments -s -S \
    '(-j --json)'{-j,--json}'[one JSON object per process and line]' \
    '*'{-o+,--output=}'[only these fields or sections]:field:_pstat_fields' \
    '(-a --all)'{-a,--all}'[every field, the costly ones too]' \
    '(-t --threads)'{-t,--threads}'[add the table of threads]' \
    '(-f --fds)'{-f,--fds}'[add the table of descriptors]' \
    '(-m --maps)'{-m,--maps}'[add the table of mapped memory]' \
    '--tree=-[add the family]::kind:(parent session cgroup)' \
    '(-i --interval --since)'{-i+,--interval=}'[read twice, and add rates and changes]:seconds:' \
    '(-i --interval)--since=[add changes since a saved --json]:file:_files' \
    '(--compare)-c[check the figures against other tools]' \
    "(-c)--compare=-[check the figures against other tools]::tool:_values -s , tool $tools" \
    '--procfs=[read this /proc, or a saved copy]:directory:_files -/' \
    '--timeout=[how long one read may stall]:seconds:' \
    '--color=[when to use color]:when:(auto always never)' \
    '(- *)--list-fields[list the fields]' \
    '(- *)--schema[print the JSON Schema of --json]' \
    '(- *)'{-h,--help}'[print the help]' \
    '(- *)'{-V,--version}'[print the version]' \
    '*:process:_pstat_pids'
