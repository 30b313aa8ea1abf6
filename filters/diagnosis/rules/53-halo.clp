;;; Halo exchanges, bulk-synchronous programs, and late computing in any other.

(deffunction swings "Whether one routine takes at least twice as long in the late instances." (?place)
   (and (sampled ?place) (eq (of ?place basis) varying)
        (>= (of ?place routine-time) (* 2 (of ?place peer-routine-time)))))

(deffunction late-one-alone "Whether only the node that is the last has run the routine." (?place)
   (and (eq (of ?place of-late) yes) (< (of ?place peer-routine-time) (* 0.05 (of ?place routine-time)))))

(defrule turns-at-barriers "As in: for each rank, if it is mine write, and then a barrier."
   (declare (salience ?*explain*))
   ?place <- (place (cause none) (kind computing) (pattern wait-barrier) (site ?site) (victim-site ?site) (after ?after))
   (test (and (late-one-alone ?place) (or (eq ?after ?site) (< 0 (* 1.9 (of ?place loop-steps)) (calls-each ?place)))))
   =>
   (modify ?place (cause serialized)))

(defrule turns-at-calls "The others run the same code as much, but before another call, and wait for it here."
   (declare (salience (- ?*explain* 1)))
   (not (pattern (name master-worker|pipeline|divide-and-conquer)))
   ?place <- (place (cause none) (kind computing) (routine-time ?time) (delay ?delay&:(> ?delay (* 0.5 ?time)))
                    (routine-anywhere ?own&:(> ?own 0)) (others-routine-anywhere ?others&:(< 0.8 (/ ?others (max ?own ?time)) 1.25)))
   (test (if (eq (of ?place basis) excess) then (< (of ?place peer-routine-time) (* 0.25 ?time))
          else (and (eq (of ?place basis) most) (= (of ?place peer-count) 0))))
   =>
   (modify ?place (cause serialized)))

(defrule wrong-order "Between two nodes the receiver's order is at fault. Among more, only if the sender is not slow."
   (declare (salience (- ?*explain* 1)))
   (graph (degree ?degree))
   ?place <- (place (cause none) (kind computing) (wrong-order ?share&:(> ?share 0.5)) (victims ~""))
   (test (or (= ?degree 1) (not (or (overloaded ?place) (any-factp ((?pattern pattern)) TRUE)))))
   =>
   (modify ?place (cause wrong-order)))

(defrule behind-after-wrong-order "What a node does late, after it waited in the wrong order, holds up others in turn."
   (declare (salience (- ?*explain* 1)))
   (place (cause wrong-order) (wrong-order ?share&:(> ?share 0.5)) (victims ?nodes))
   ?place <- (place (cause none) (kind computing) (culprits ?nodes))
   (test (not (overloaded ?place)))
   =>
   (modify ?place (cause wrong-order)))

(defrule lock-contention
   (declare (salience (- ?*explain* 1)))
   ?place <- (place (cause none) (kind computing) (pattern lock-contention))
   =>
   (modify ?place (cause lock-contention)))

(defrule absent-target
   (declare (salience (- ?*explain* 1)))
   ?place <- (place (cause none) (kind computing) (pattern late-target) (victim-site ~""))
   (test (not (overloaded ?place)))
   =>
   (modify ?place (cause absent-target)))

(defrule slow-host "A slow host is slow in every routine alike."
   (declare (salience (- ?*explain* 1)))
   (host (nodes ?nodes&:(several ?nodes)) (hosts ?hosts&:(> ?hosts 1)))
   ?place <- (place (cause none) (kind computing) (culprits ?nodes))
   (test (and (overloaded ?place)
              (not (and (eq (of ?place routine-whole) yes) (< (of ?place routine-time) (* 0.7 (of ?place culprit-time)))))))
   =>
   (modify ?place (cause slow-host)))

(defrule needless-barrier "Messages already keep the nodes in step, and without the barrier their delays would cancel."
   (declare (salience (- ?*explain* 3)))
   (pattern (name halo-exchange))
   ?place <- (place (cause none) (kind computing) (pattern wait-barrier) (victim-site ~""))
   (test (not (overloaded ?place)))
   =>
   (modify ?place (cause needless-barrier)))

(defrule turns-before-meeting "Steady work that all do, and that is all waited for, is no delay that would cancel."
   (declare (salience (- ?*explain* 2)))
   (not (pattern (name master-worker|pipeline|divide-and-conquer)))
   ?place <- (place (cause none) (kind computing) (peer-count 0) (culprit-count ?count&:(> ?count 1))
                    (variation ?variation&:(< ?variation 0.1)) (time ?time) (delay ?delay&:(> ?delay (* 0.8 ?time))))
   (run (nodes ?count))
   (coverage (messages ?messages&:(>= ?messages (max 1 (of ?place steps)))))
   =>
   (modify ?place (cause serialized)))

(defrule behind-barrier "The uneven phases on a needless barrier's other side would have made up for it."
   (declare (salience (- ?*explain* 3)))
   (place (cause needless-barrier) (pattern wait-barrier) (lost ?most))
   ?place <- (place (cause none) (kind computing) (lost ?lost&:(< 0 ?lost (* 3 ?most))))
   (test (and (uneven ?place) (not (overloaded ?place))))
   =>
   (modify ?place (cause needless-barrier)))

(defrule serialized "Equal and steady work, of which most is waited for: the nodes take turns."
   (declare (salience (- ?*explain* 4)))
   ?place <- (place (cause none) (kind computing) (pattern late-sender|late-receiver|wrong-order)
                    (variation ?variation&:(< ?variation 0.3)) (time ?time) (delay ?delay&:(> ?delay (* 0.5 ?time))))
   (test (not (or (overloaded ?place) (uneven ?place) (steps-uneven ?place))))
   =>
   (modify ?place (cause serialized)))

(defrule imbalance
   (declare (salience (- ?*explain* 5)))
   ?place <- (place (cause none) (kind computing) (delay ?delay&:(> ?delay 0)))
   =>
   (modify ?place (cause (if-else (or (overloaded ?place) (uneven ?place)) imbalance wandering-imbalance))))

(deffunction relief "Work that only the culprits do is waited for whole, so to speed it up helps as well as to share it."
   (?place)
   (if (culprits-alone ?place) then
      (return (str-cat "share out "
         (if-else (eq (of ?place routine-holds-all) yes) "that work" (str-cat "the work of " (of ?place routine-name)))
         ", or make it faster")))
   (if (and (eq (of ?place basis) excess) (eq (of ?place samples) off-cpu)) then
      (return (str-cat "find what keeps " (who (of ?place culprits)) " off the processor, such as other processes, a pipe or paging")))
   (if (or (serial ?place) (< (of ?place others-computing) (* 0.05 (of ?place culprit-computing)))) then
      (return (str-cat "share that work out, for the others have next to none" (if-else (serial ?place) " of it" ""))))
   (str-cat "give " (who (of ?place culprits)) " less of " (if-else (overloaded ?place) "the work" "this work")))

(defrule tell-imbalance
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause imbalance) (culprits ?nodes) (pattern ?pattern) (wrong-order ?wrong))
   =>
   (report ?place ?nodes (str-cat "is lost to uneven work on " (who ?nodes) ", " (where ?place))
      (unevenness ?place)
      (str-cat (relief ?place)
         (if (> ?wrong 0.5) then (str-cat ", and take messages in the order in which they come" (mpi " (MPI_Waitany)"))
          else (if-else (eq ?pattern late-receiver) ", or receive the messages before that work" ""))
         ".")
      (balanced ?place) "With the work spread evenly"))

(defrule tell-wandering-imbalance
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause wandering-imbalance) (culprits ?nodes))
   =>
   (report ?place ?nodes (str-cat (worded "is lost to delays that wander from node to node, ") (where ?place))
      (str-cat (worded "Over the run the nodes compute about as much, but at each meeting another is the last.")
         (victims ?place))
      (if-else (crowded)
         (worded "give each node a core of its own; if this stays, share out each step's work, or synchronize less often.")
         "share out each step's work, or synchronize less often. If it is equal, look for other jobs.")
      (balanced ?place) "With each step's work spread evenly"))

(defrule tell-slow-host
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause slow-host) (checked ~core) (culprits ?nodes))
   (host (nodes ?nodes) (name ?name))
   =>
   (report ?place ?nodes (str-cat "is lost to a slow host, " ?name ", which runs " (who ?nodes))
      (str-cat (worded "All of its nodes are late, and no others, most of all ") (where ?place) ". " (comparison ?place)
         (victims ?place))
      (str-cat "run without " ?name (worded ". If the same nodes are late on another host, they have more work."))
      "balance=all" (worded "With all nodes equally fast")))

(defrule tell-needless-barrier
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause needless-barrier) (nodes ?nodes) (victim-call ?call) (victim-site ?site)
                    (victim-setting ?setting))
   =>
   (bind ?finding (report ?place ?nodes (str-cat "is lost to a barrier that may be needless, " ?call (at ?site)) ""
      "take the barrier out, unless it guards something that the trace cannot show, such as a file."
      (str-cat "skip=" ?setting) "Without the barrier"))
   (modify ?finding (site ?site)
      (detail (str-cat (worded "The nodes compute about as much in all, and messages keep them in ")
      "step, but the barrier makes each wait for the slowest of every phase."))))

(deffunction in-turn-at-barriers (?place)
   (and (eq (of ?place pattern) wait-barrier) (late-one-alone ?place)))

(defrule tell-turns-at-barriers
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause serialized) (nodes ?nodes))
   (test (in-turn-at-barriers ?place))
   =>
   (report ?place ?nodes (str-cat (worded "is lost to work that the nodes do in turn, ") (where ?place))
      (str-cat "Between two barriers only one of them runs it, for " (human-time (of ?place routine-time)) "." (victims ?place))
      (str-cat "let them do it at once. If they write, give each its own file"
         (mpi ", or its own part of one (MPI_File_write_at_all)") ".")
      (str-cat "skip=" (of ?place victim-setting)) (worded "If the nodes did that work at once")))

(defrule tell-serialized
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause serialized) (culprits ?nodes) (culprit-time ?time))
   (test (not (in-turn-at-barriers ?place)))
   =>
   (report ?place ?nodes (str-cat (worded "is lost to a serialized exchange: the nodes work in turn, ") (where ?place))
      (str-cat "Each computes "
         (a-visit ?place (if-else (and (sampled ?place) (neq (of ?place basis) varying)) (of ?place routine-time) ?time))
         " there, but starts only when it has heard from the one before."
         (victims ?place))
      (str-cat (mpi "post the receives first with MPI_Irecv, and ") "do what needs no message before waiting for one.")
      (overlapped ?place) (worded "If the nodes did that work at once")))

(defrule tell-lock-contention
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause lock-contention) (nodes ?nodes) (culprit-time ?time))
   =>
   (report ?place ?nodes (str-cat "is lost to contention for a lock that is held " (where ?place))
      (str-cat (does ?nodes "holds" "hold") " it for " (a-visit ?place ?time) " at a time." (victims ?place))
      "do that work outside the lock, or use a shared lock with atomic updates (MPI_Accumulate, MPI_Fetch_and_op)."
      (overlapped ?place) (worded "If the nodes did that work at once")))

(defrule tell-absent-target
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause absent-target) (culprits ?nodes) (victim-setting ?setting))
   =>
   (report ?place ?nodes (str-cat "is lost to one-sided calls whose target is computing, " (where ?place))
      (str-cat "This MPI serves them only while the target is inside a call." (victims ?place))
      (str-cat "call MPI_Iprobe now and then in that work, or give MPI a thread for progress and a core for it "
         "(MPICH_ASYNC_PROGRESS=1).")
      (str-cat "skip=" ?setting) "If those calls were served at once"))

(defrule tell-wrong-order
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause wrong-order) (victims ?nodes) (victim-call ?call) (victim-site ?site)
                    (culprits ?senders) (lost ?lost))
   =>
   (bind ?finding (report ?place ?nodes (str-cat "is lost to receiving in the wrong order on " (who ?nodes) ", in "
      ?call (at ?site))
      ""
      (str-cat "receive in the order of sending, or take what comes first" (mpi " (MPI_ANY_TAG, MPI_Waitany)") ".")
      (all-faster ?lost) "If that waiting were filled with work"))
   (modify ?finding (site ?site) (detail (str-cat (does ?nodes "waits" "wait") " there for a late message from "
      (who ?senders) ", while others that were sent earlier lie unread."))))
