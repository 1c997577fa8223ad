#!/usr/bin/env bats
# Interactive programs on a real pseudo-terminal. Each scenario runs twice: on the caller's own
# terminal, and on one that cordon relays because it must see the output.
#
# What is typed is echoed, so each expected text is one that only running the line can produce.
# shellcheck disable=SC2317 # in_both_modes calls each scenario

load helpers

setup() {
    enter_box
    export TERM=xterm
    put "$BOX/outer.rc" "PS1='outer> '"
    put inner.rc "PS1='inner> '"
}

in_both_modes() {
    for RUN in 'cordon run' "cordon run --spool $BOX/log"; do
        echo "with: $RUN"
        "$@"
        expect_success
    done
}

# from_shell COMMAND STEP...: types the confined command into an interactive shell, takes the steps,
# and checks that the shell gets its terminal back.
from_shell() {
    on_terminal 'expect:outer> ' "send:$RUN $1\n" "${@:2}" \
        'expect:outer> ' 'send:echo back$((1 + 1)); exit 0\n' expect:back2 \
        -- bash --rcfile "$BOX/outer.rc" -i
}

# modes_survive OPTIONS_AND_COMMAND STEP...
modes_survive() {
    on_terminal "${@:2}" -- bash -c "before=\$(stty -g); $RUN $1; [[ \$(stty -g) == \"\$before\" ]]"
    output_has changed
}

@test "all three streams and /dev/tty are a terminal" {
    scenario() {
        on_terminal expect:name? 'send:world\n' -- bash -c "$RUN bash ask.sh"
        output_has 'hello world'
    }
    put ask.sh 'test -t 0 -a -t 1 -a -t 2 && read -rp name? n </dev/tty && echo "hello $n" >/dev/tty'
    in_both_modes scenario
    grep -q 'hello world' "$BOX/log"
}

@test "bash has job control inside: Ctrl-Z, fg and Ctrl-C" {
    put slow.py 'import signal, time' 'signal.signal(signal.SIGCONT, lambda *_: print("resumed"))' \
        'print("waiting")' 'time.sleep(50)'
    in_both_modes from_shell 'bash --rcfile inner.rc -i' 'expect:inner> ' \
        'send:python3 slow.py\n' expect:waiting 'send:\x1a' expect:Stopped 'expect:inner> ' \
        'send:fg\n' expect:resumed 'send:\x03' expect:KeyboardInterrupt 'expect:inner> ' 'send:exit\n'
    output_lacks 'no job control'
}

@test "sh is interactive, survives Ctrl-C and leaves quietly" {
    scenario() {
        from_shell "--env PS1=in''%er sh -i" expect:in%er 'send:echo $((6 * 7)); cat\n' expect:42 \
            'send:\x03' expect:in%er 'send:exit 7\n' 'expect:outer> ' 'send:echo status$?\n' expect:status7
        output_lacks "can't access tty" 'Cannot set tty'
    }
    in_both_modes scenario
}

@test "a Python prompt takes Ctrl-C, Ctrl-Z, fg and Ctrl-D" {
    in_both_modes from_shell 'python3 -q' 'expect:>>> ' \
        'send:import time; print(6 * 7); time.sleep(50)\n' expect:42 'send:\x03' \
        expect:KeyboardInterrupt 'expect:>>> ' 'send:\x1a' expect:Stopped 'expect:outer> ' \
        'send:fg\n' 'expect:python3 -q' 'send:7 * 8\n' expect:56 'expect:>>> ' 'send:\x04'
}

@test "less pages, stops, resumes and quits" {
    need_tool less
    seq -f line%g 200 >long.txt
    in_both_modes from_shell 'less long.txt' expect:line23 send:G expect:line200 expect:END \
        'send:\x1a' expect:Stopped 'expect:outer> ' 'send:fg\n' expect:END send:g expect:line2 send:q
}

@test "Ctrl-C ends a command with 130" {
    in_both_modes from_shell "bash -c 'echo \$((6 * 7)); exec sleep 50'" expect:42 'send:\x03' \
        'expect:outer> ' 'send:echo status$?\n' expect:status130
}

@test "Ctrl-Z stops the command, and bg lets it finish" {
    put wait.sh 'echo waiting; until [[ -e go ]]; do sleep 0.02; done; echo finished'
    scenario() {
        rm -f go
        from_shell 'bash wait.sh' expect:waiting 'send:\x1a' expect:Stopped \
            'send:touch go; bg; wait\n' expect:finished
    }
    in_both_modes scenario
}

@test "the command sees the window's size, and every change of it" {
    put size.sh 'trap "stty size" WINCH; trap "echo resumed" CONT; trap "exit 130" INT; stty size' \
        'until [[ -e go ]]; do sleep 0.02; done'
    in_both_modes from_shell 'bash size.sh' 'expect:24 80' resize:30x100 'expect:30 100' \
        'send:\x1a' expect:Stopped 'send:fg\n' expect:resumed resize:40x90 'expect:40 90' 'send:\x03'
}

@test "the terminal's modes come back after an exit, a crash and a timeout" {
    put raw.sh 'stty raw -echo && echo changed; eval "$1"'
    in_both_modes modes_survive 'bash raw.sh exit'
    in_both_modes modes_survive "bash raw.sh 'kill -KILL \$\$'"
    in_both_modes modes_survive "--timeout 0.7 bash raw.sh 'sleep 50'"
}

@test "the terminal's modes come back after a signal to cordon" {
    put raw.sh 'stty raw -echo && echo changed; touch raw; sleep 50'
    put signal.sh 'rm -f raw; (until [[ -e raw ]]; do sleep 0.02; done; kill -TERM $$) & exec "$@"'
    scenario() {
        RUN="bash signal.sh $RUN" modes_survive '--write . bash raw.sh'
    }
    in_both_modes scenario
}

@test "piped input still reaches a command whose output is a terminal" {
    scenario() {
        on_terminal -- bash -c "echo piped | $RUN tr a-z A-Z"
        expect_output PIPED
    }
    in_both_modes scenario
}

@test "a secret is redacted on a terminal, also through /dev/tty" {
    export TOKEN=correct-horse
    on_terminal -- cordon run --secret TOKEN bash -c 'test -t 1 && echo "$TOKEN" && echo "$TOKEN" >/dev/tty'
    expect_success '[redacted:TOKEN]' '[redacted:TOKEN]'
}
