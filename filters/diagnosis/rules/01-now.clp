;;; The facts and limits of where a job stands.

(deftemplate present "The job is still running. aimsfs-now(7) says how it is judged."
   ;; cycle, mismatch, deserted: a deadlock. stopped, holdup: the culprits are stopped, or have long been silent.
   ;; hidden: nodes wait for some that the trace lacks. standstill: all wait. silent: none communicates. Or moving.
   (slot kind)
   (slot certain)                    ; yes if a deadlock is proved
   (slot text)                       ; the verdict of `now`
   (slot culprits)
   (slot state (default none))       ; the first one's: call, polling, sleeping, computing, blocked or unseen
   (slot routine (default "")) (slot site (default ""))
   (slot collective (default no))    ; yes if a collective has a part in it
   (slot age)                        ; for how long it has been so; not summed
   (slot time)                       ; in waits that have not ended
   (slot longest-wait)               ; of those that have; not summed
   (slot end))

(deftemplate doing "What a node of a killed run did after its last call."
   (slot node) (slot routine)
   (slot text))                      ; "computing in f() at f.c:7"

(defglobal
   ?*unusual* = 5                    ; a running node hangs if it is silent so many times as long as any earlier wait
   ?*history* = 10)                  ; and if a node has had so many messages and collectives to judge by
