;;; Jobs that are still running.

(deffunction tell-present (?now ?before ?after)
   (assert (preface (order 0) (text (str-cat ?before (of ?now text) ?after)))))

(deffunction report-present (?now ?cause ?says ?advice)
   (bind ?since (max 0 (- (of ?now end) (of ?now age))))
   (assert (finding (cause ?cause) (fatal yes) (time (of ?now time)) (nodes (of ?now culprits)) (site (of ?now site))
      (routine (of ?now routine)) (says ?says) (advice (str-cat ?advice " `now` has each thread's stack."))
      (from (* 0.8 ?since)) (until (min (of ?now end) (+ ?since (max 0.01 ?since)))))))

(defrule present-deadlock
   (declare (salience ?*tell*))
   ?now <- (present (kind ?kind&cycle|mismatch|deserted) (certain yes) (culprits ?nodes) (collective ?collective))
   =>
   (tell-present ?now "" " The job will not go on.")
   (report-present ?now (switch ?kind (case cycle then deadlock) (case mismatch then mismatch) (default left-early))
      (if-else (eq ?kind deserted) (str-cat "is lost waiting for " (who ?nodes) ", which will send no more")
         (str-cat "is lost to the deadlock of " (who ?nodes)))
      (if (eq ?kind deserted) then (worded "check that all nodes agree on how many messages and collectives there are.")
       else (if (eq ?collective yes)
         then (str-cat (worded "check that all nodes reach the same collectives, in the same order, ")
            "with the same root and size.")
         else (str-cat "check that their peers and tags agree, and let one of them swap its send and its receive"
                 (mpi ", or use MPI_Irecv or MPI_Sendrecv") ".")))))

(defrule present-stopped
   (declare (salience ?*tell*))
   ?now <- (present (kind stopped) (culprits ?nodes) (time ?time))
   =>
   (tell-present ?now "" "")
   (if (> ?time 0) then
      (report-present ?now stopped
         (str-cat "is lost waiting for " (who ?nodes) (if-else (several ?nodes) ", which are" ", which is") " stopped")
         "let it go on with kill -CONT; nodes/N/info has its host and pid.")))

(defrule present-holdup "No trace tells an endless loop from a long one. The run so far tells what is usual."
   (declare (salience ?*tell*))
   ?now <- (present (kind holdup) (culprits ?nodes) (state ?state) (age ?age) (longest-wait ?longest))
   (run (nodes ?n) (collectives ?collectives))
   (coverage (messages ?messages))
   =>
   (if (< (+ ?collectives ?messages) (* ?*history* ?n)) then
      (return (tell-present ?now "" " There are too few earlier waits to compare this with, as in a start-up.")))
   (if (<= ?age (* ?*unusual* ?longest)) then
      (return (tell-present ?now "The job may only be slow. "
         (str-cat " Waits of up to " (human-time ?longest) " have ended before."))))
   (tell-present ?now "The job seems to hang. "
      (str-cat " No earlier wait took more than " (human-time ?longest) ", but it may be long work that comes once."))
   (report-present ?now stuck (str-cat "is lost waiting for " (who ?nodes) ", which "
         (if-else (several ?nodes) "have" "has") " not gone on")
      (switch ?state
         (case computing then "check the condition that should end the loop there.")
         (case sleeping then "check what that sleep waits for.")
         (case unseen then "look at that process with ps or a debugger.")
         (default "check what that call waits for, such as a file system, a pipe or a lock."))))

(defrule present-moving
   ?now <- (present (kind moving))
   =>
   (assert (preface (order 0)
      (text (worded "The job is running, and its nodes go on communicating. What follows covers the run so far.")))))

(defrule present-unsure
   ?now <- (present (kind ~stopped&~holdup&~moving&~ended) (certain no))
   =>
   (tell-present ?now "" " What follows covers the run so far."))
