# Completion for pstat in fish.

function __pstat_fields
    pstat --list-fields | awk -F '\t' 'NR > 1 && $1 !~ /^(threads|fds|maps|tree)/ {
        split($1, parts, ".")
        if (!seen[parts[1]]++) print parts[1] "\tsection"
        print $1 "\t" $6
    }'
end

function __pstat_tools
    test (uname) = Darwin; and string split ' ' 'ps top vmmap footprint'
    or string split ' ' 'ps top pmap'
end

complete -c pstat -f -a '(__fish_complete_pids)'
complete -c pstat -s j -l json -d 'One JSON object per process and line'
complete -c pstat -s o -l output -x -a '(__fish_complete_list , __pstat_fields)' -d 'Only these fields'
complete -c pstat -s a -l all -d 'Every field, the costly ones too'
complete -c pstat -s t -l threads -d 'Add the table of threads'
complete -c pstat -s f -l fds -d 'Add the table of descriptors'
complete -c pstat -s m -l maps -d 'Add the table of mapped memory'
complete -c pstat -l tree -f -a 'parent session cgroup' -d 'Add the family'
complete -c pstat -s i -l interval -x -d 'Read twice, and add rates and changes'
complete -c pstat -l since -r -F -d 'Add changes since a saved --json'
complete -c pstat -s c -d 'Check the figures against other tools'
complete -c pstat -l compare -f -a '(__fish_complete_list , __pstat_tools)' -d 'Check the figures against other tools'
complete -c pstat -l procfs -x -a '(__fish_complete_directories)' -d 'Read this /proc, or a saved copy'
complete -c pstat -l timeout -x -d 'How long one read may stall'
complete -c pstat -l color -x -a 'auto always never' -d 'When to use color'
complete -c pstat -l list-fields -d 'List the fields'
complete -c pstat -l schema -d 'Print the JSON Schema of --json'
complete -c pstat -s h -l help -d 'Print the help'
complete -c pstat -s V -l version -d 'Print the version'
