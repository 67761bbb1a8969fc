# Completion for pstat in bash. Options and fields come from the program itself.

_pstat_fields() {
    "$1" --list-fields | awk -F '[.\t]' 'NR > 1 && $1 !~ /^(threads|fds|maps|tree)/ {
        if (!seen[$1]++) print $1
        print $1 "." $2
    }'
}

# shellcheck disable=SC2207 # bash 3.2 has no mapfile, and none of these words has a space
_pstat() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} joined='' choices
    # bash splits --tree=session into three words.
    if [[ $word == = ]]; then
        word='' joined=1
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]} joined=1
    fi
    case $option$joined in
    -o | --output | --output1) choices=$(_pstat_fields "$1") ;;
    --color | --color1) choices='auto always never' ;;
    --tree1) choices='parent session cgroup' ;;
    --compare1) [[ $OSTYPE == darwin* ]] && choices='ps top vmmap footprint' || choices='ps top pmap' ;;
    -i | --interval* | --timeout*) return ;;
    --since* | --procfs*)
        compopt -o default 2>/dev/null
        COMPREPLY=()
        return
        ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" --help | grep -oE -e '--[a-z-]+' | sort -u)
        else
            choices=$(ps -A -o pid | sed 1d)
        fi
        ;;
    esac
    # Each of these takes a list, of which the last item is completed.
    local before=''
    [[ $word != *,* ]] || before=${word%,*},
    COMPREPLY=($(compgen -P "$before" -W "$choices" -- "${word##*,}"))
}

complete -F _pstat pstat
