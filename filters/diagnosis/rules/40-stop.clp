;;; Runs that did not finish.

(deffunction waits-for "node 1 waits for node 2 in MPI_Recv at ring.c:9" (?stand)
   (str-cat (worded "node ") (of ?stand node) " waits"
      (if-else (>= (of ?stand peer) 0) (str-cat (worded " for node ") (of ?stand peer)) "")
      (if-else (eq (of ?stand tag) none) "" (str-cat " (tag " (of ?stand tag) ")"))
      " in " (of ?stand call) (at (of ?stand site))))

(deffunction chain (?count)
   (bind ?text "")
   (do-for-all-facts ((?stand stand)) (eq ?stand:role culprit)
      (bind ?text (str-cat ?text (if-else (> ?stand:order 1) "; " "") (waits-for ?stand))))
   (str-cat ?text (if-else (> ?count 6) (str-cat "; and so on, " (human-count ?count) (worded " nodes in all.")) ".")))

(deffunction held-up "The other waiting nodes; with a space in front." (?stop)
   (bind ?text "")
   (do-for-fact ((?stand stand)) (eq ?stand:role victim)
      (bind ?text (str-cat " " (does (of ?stop victims) "was" "were") " left waiting, "
         (if-else (several (of ?stop victims)) (str-cat (worded "node ") ?stand:node " ") "")
         "in " ?stand:call (at ?stand:site) ".")))
   ?text)

(deffunction after-call (?stand ?slot)
   (bind ?value "")
   (do-for-fact ((?doing doing)) (= ?doing:node (of ?stand node)) (bind ?value (of ?doing ?slot)))
   ?value)

(deffunction report-stop (?stop ?stand ?cause ?says ?advice)
   (bind ?end (of ?stop end))
   (bind ?since (min (of ?stop since) (of ?stand since)))
   (assert (finding (cause ?cause) (fatal yes) (time (of ?stop time)) (nodes (of ?stop culprits))
      (site (of ?stand site)) (routine (after-call ?stand routine))
      (says ?says) (advice ?advice) (from (* 0.8 ?since)) (until (min ?end (+ ?since (max 0.01 ?since)))))))

(deffunction stood "For how long the first of the waiting nodes had waited." (?stop)
   (- (of ?stop end) (of ?stop since)))

(deffunction whole "For how long all the culprits had waited." (?stop)
   (- (of ?stop end) (of ?stop closed)))

(defrule deadlock
   (declare (salience ?*tell*))
   ?stop <- (stop (kind cycle) (culprit-count ?count) (culprits ?nodes))
   (test (> (whole ?stop) ?*dying*))
   ?first <- (stand (role culprit) (order 1))
   =>
   (assert (preface (order 0)
      (text (str-cat (worded "Deadlock: the run was killed while nodes waited for each other in a cycle. ")
      (capital (chain ?count)) (held-up ?stop)))))
   (report-stop ?stop ?first deadlock (str-cat "is lost to the deadlock of " (who ?nodes))
      (str-cat (if (any-factp ((?stand stand)) (and (eq ?stand:role culprit) (eq ?stand:collective yes)))
            then (worded "check that all nodes reach the same collectives, in the same order")
            else (str-cat "check that their peers and tags agree, and let one of them swap its send and its receive"
                    (mpi ", or use MPI_Irecv or MPI_Sendrecv")))
         (worded ". comm/pending has each node's open calls."))))

(defrule exchange-under-way
   ?stop <- (stop (kind cycle) (culprit-count ?count))
   (test (<= (whole ?stop) ?*dying*))
   =>
   (assert (preface (order 0) (text (str-cat (worded "The run was killed while nodes waited for each other. ")
      (capital (chain ?count)) " The trace shows only " (human-time (whole ?stop))
      " of this, so it is likely an exchange that was under way, and no deadlock.")))))

(defrule messages-under-way
   (stop (kind exchange))
   (stand (role culprit) (order 1) (node ?node) (call ?call) (site ?site) (since ?since) (end ?end))
   =>
   (assert (preface (order 0) (text (str-cat (worded "The run was killed while messages were under way, so it shows no deadlock. Node ")
      ?node " had been in " ?call (at ?site) " for " (human-time (- ?end ?since)) ", and its partner had come.")))))

(deffunction last-seen (?stand)
   (if (eq (of ?stand call) "") then (return "made no call"))
   (str-cat "was last seen " (if-else (eq (of ?stand inside) yes) "entering " "leaving ") (of ?stand call)
      (at (of ?stand site)) ", at " (human-time (of ?stand since))
      (if-else (eq (after-call ?stand text) "") "" (str-cat ", and then " (after-call ?stand text)))))

(defrule death "Nobody waits for nodes that were all at work: then the run was ended from outside."
   (declare (salience ?*tell*))
   (run (nodes ?n))
   ?stop <- (stop (kind death) (culprits ?nodes) (culprit-count ?count))
   ?first <- (stand (role culprit) (order 1) (node ?node) (exited no))
   =>
   (if (and (= ?count ?n) (> ?n 1)) then
      (assert (preface (order 0) (text (str-cat (worded "The run was killed while no node was waiting. Node ") ?node " "
         (last-seen ?first) "."))))
    else
      (bind ?hung (> (stood ?stop) (max ?*dying* (* 2 (of ?stop longest-wait)))))
      (assert (preface (order 0) (text (str-cat (capital (who ?nodes)) " died, or "
         (if-else (> ?count 1) "were" "was") " still at work when the run was killed. "
         (if-else (> ?count 1) (str-cat (worded "Node ") ?node " ") "It ") (last-seen ?first) "." (held-up ?stop)
         (if-else ?hung "" " No wait was unusually long: look in the job's output for a crash or a time limit.")))))
      (if ?hung then
         (report-stop ?stop ?first died (str-cat "is lost waiting for " (who ?nodes) ", which never went on")
            (str-cat (worded "look at what node ") ?node
               " does after that call, and in the job's output for a crash or a limit on time or memory.")))))

(defrule early-exit
   (declare (salience ?*tell*))
   ?stop <- (stop (kind death))
   ?first <- (stand (role culprit) (order 1) (node ?node) (exited yes) (end ?end))
   =>
   (assert (preface (order 0) (text (str-cat (worded "Node ") ?node " exited at " (human-time ?end) ", without finalizing. It "
      (last-seen ?first) "." (held-up ?stop)))))
   (report-stop ?stop ?first died (str-cat (worded "is lost waiting for node ") ?node ", which exited")
      "look for an exit or a STOP after that call, and in the job's output for the program's own message."))

(defrule killed-finalizing
   (stop (kind finalizing) (culprits ?nodes))
   (stand (role culprit) (order 1) (call ?call) (since ?since) (end ?end))
   =>
   (assert (preface (order 0) (text (str-cat (does ?nodes "was" "were") " killed after " (human-time (- ?end ?since)) " in "
      ?call ", when all others had finished. A launcher does that if one of them exits with an error.")))))

(defrule crash "These nodes are known to have died before the others."
   (declare (salience ?*tell*))
   ?stop <- (stop (kind crash) (culprits ?nodes) (culprit-count ?count))
   ?first <- (stand (role culprit) (order 1) (node ?node) (call ?call) (site ?site) (inside ?inside) (end ?end))
   =>
   (assert (preface (order 0) (text (str-cat (capital (who ?nodes)) " died"
      (if-else (> ?count 1) (str-cat (worded ", node ") ?node) "") " at " (human-time ?end)
      (if-else (eq ?inside yes) (str-cat ", inside " ?call (at ?site)) (str-cat ". It " (last-seen ?first))) "."
      (held-up ?stop)))))
   (report-stop ?stop ?first died (str-cat "is lost waiting for " (who ?nodes) ", which died")
      (str-cat "look in the job's output for a crash or a limit on memory, and at "
         (if-else (eq ?inside yes) "the buffers of that call."
            (str-cat (worded "what node ") ?node " does after that call.")))))

(defrule abort
   (declare (salience ?*tell*))
   ?stop <- (stop (kind abort) (culprits ?nodes))
   ?first <- (stand (role culprit) (order 1) (call ?call) (site ?site) (since ?since))
   =>
   (assert (preface (order 0) (text (str-cat (capital (who ?nodes)) " aborted the run, with " ?call (at ?site) ", at "
      (human-time ?since) "." (held-up ?stop)))))
   (report-stop ?stop ?first aborted (str-cat "is lost waiting for " (who ?nodes) ", which aborted")
      "look at the test that leads to that call, and in the job's output for the program's own message."))

(defrule departure
   (declare (salience ?*tell*))
   ?stop <- (stop (kind departure) (culprits ?nodes))
   ?first <- (stand (role culprit) (order 1))
   =>
   (assert (preface (order 0) (text (str-cat "The run hung, and was killed. " (does ?nodes "had" "had")
      " finished, but others still waited for a message or a call." (held-up ?stop)))))
   (report-stop ?stop ?first left-early (str-cat "is lost waiting for " (who ?nodes) ", which had finished")
      (worded "check that all nodes agree on how many messages and collectives there are. See comm/unmatched.")))

(defrule starvation
   (declare (salience ?*tell*))
   ?stop <- (stop (kind starvation) (culprits ?nodes) (culprit-count ?count))
   ?first <- (stand (role culprit) (order 1))
   =>
   (assert (preface (order 0)
      (text (str-cat (worded "The run was killed with no node at work. ") (capital (chain ?count))))))
   (report-stop ?stop ?first hang (worded "is lost waiting for what no node was going to send")
      (worded "see comm/pending for what each node awaits, and comm/unmatched for messages with another tag or peer.")))

(defrule dismissal
   (stop (kind dismissal) (culprits ?nodes) (ender ?ender) (call ?call) (site ?site))
   =>
   (assert (note (order 30)
      (text (str-cat "The program itself ended " (who ?nodes) (worded ": node ") ?ender " called " ?call
      (at ?site) ".")))))

(defrule no-finalize
   (stop (kind exit))
   =>
   (assert (preface (order 0)
      (text (str-cat (worded "The nodes ended without finalizing, or after their recording.")
         " What follows covers the recorded part.")))))

(defrule unrecorded
   (stop (kind unrecorded))
   =>
   (assert (preface (order 0)
      (text "The recording stopped before the run did (see info). What follows covers the recorded part."))))
