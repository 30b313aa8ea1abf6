;;; The run as a whole: its pattern, how much a finding must lose, and the verdict.

(defrule master-worker "A star, with requests and replies. Three nodes in a row are one only if node 0 is the middle."
   (declare (salience ?*recognize*))
   (graph (talkers ?n&:(>= ?n 3)) (degree =(- ?n 1)) (leaves =(- ?n 1)) (two-way ?both&:(> ?both 0.9)))
   (hub (node ?hub&:(or (> ?n 3) (= ?hub 0))))
   =>
   (assert (pattern (name master-worker))
           (note (order 10)
              (text (str-cat (worded "The program is a master (node ") ?hub ") with " (counted (- ?n 1) "worker")
                 ".")))))

(defrule divide-and-conquer "A tree that branches, in which each node hears from its parent first and answers it."
   (declare (salience (- ?*recognize* 1)))
   (not (pattern))
   (graph (talkers ?n&:(>= ?n 4)) (links =(* 2 (- ?n 1))) (followers =(- ?n 1)) (forks ~0)
      (two-way ?both&:(> ?both 0.9)))
   =>
   (assert (pattern (name divide-and-conquer))
           (note (order 10)
              (text (worded "The program divides its work down a tree of nodes, and merges the results upwards.")))))

(defrule pipeline "Few partners, most nodes receive before they send, and messages keep their direction."
   (declare (salience (- ?*recognize* 2)))
   (not (pattern))
   (graph (talkers ?n&:(>= ?n 3)) (followers ?followers&:(> (* 2 ?followers) ?n))
      (leaves ?leaves&:(<= (* 2 ?leaves) (+ ?n 1)))
          (degree ?degree&:(<= ?degree 6)) (turns ?turns&:(< ?turns 0.25)))
   =>
   (assert (pattern (name pipeline))
           (note (order 10)
              (text (if-else (> ?degree 2) (worded "The program is a wavefront: work sweeps across a grid of nodes.")
              (worded "The program is a pipeline or a wavefront: each node passes its work on to the next."))))))

(defrule halo-exchange "Each node trades, again and again, with a few neighbours: 26 at most in three dimensions."
   (declare (salience (- ?*recognize* 3)))
   (not (pattern))
   (graph (talkers ?n&:(>= ?n 2)) (links ?links&:(>= ?links ?n)) (degree ?degree&:(<= ?degree 26)) (leaves ?leaves)
          (followers ?followers) (two-way ?both))
   (coverage (messages ?messages&:(>= ?messages ?links)))
   (test (if (= ?n 2) then (and (= ?followers 0) (> ?both 0.9))
          else (and (<= (* 2 ?leaves) (+ ?n 1)) (or (> ?both 0.6) (= ?leaves 0)))))
   =>
   (assert (pattern (name halo-exchange)))
   (if (> ?n 2) then ; between two, a transpose looks the same
      (assert (note (order 10) (text (str-cat (worded "The program is a halo exchange: each node trades messages with ")
         (if-else (= ?links (* ?n ?degree)) "" "up to ") (counted ?degree "neighbour") "."))))))

(defrule bulk-synchronous
   (declare (salience (- ?*recognize* 4)))
   (not (pattern))
   (run (nodes ?n&:(> ?n 1)) (collectives ?calls&:(>= ?calls (* 2 ?n))))
   (coverage (messages ?messages&:(< ?messages ?calls)))
   (not (place (kind one-sided) (sends ?transfers&:(>= ?transfers ?calls))))
   =>
   (assert (pattern (name bulk-synchronous))
           (note (order 10)
              (text (worded "The program is bulk-synchronous: its nodes compute, and then meet in collectives.")))))

(deffunction oversubscribed ()
   (any-factp ((?host host)) (> ?host:crowded-hosts 0)))

(deffunction queueing ()
   (any-factp ((?run run)) (> ?run:queueing (* ?*least* ?run:time))))

(deffunction crowded "Whether nodes had to share cores." ()
   (or (oversubscribed) (queueing)))

(deffunction queued (?run)
   (str-cat "spend " (human-percent (min 1 (ratio (of ?run queueing) (of ?run time))))
      " of their time queueing for one"))

(defrule oversubscribed
   ?run <- (run (time ?time) (queueing ?queueing))
   (host (rank 1) (name ?name) (crowd ?crowd) (cores ?cores&:(< 0 ?cores ?crowd)) (crowded-hosts ?hosts))
   =>
   (assert (preface (order 20) (text (str-cat
      "Host " ?name " is oversubscribed: " (human-count ?crowd) (worded " nodes share ") (counted ?cores "core")
      (if-else (> ?queueing (* ?*least* ?time)) (str-cat ", and " (queued ?run)) "") "."
      (if-else (= ?hosts 1) ""
         (str-cat " So " (if-else (> ?hosts 2) "are " "is ") (counted (- ?hosts 1) "other host") "."))
      (worded " A node without a core looks slow, so run at most one node a core before you trust what follows."))))))

(deffunction full-of-threads "A host on which the nodes' own threads compete for the cores, or FALSE." ()
   (do-for-fact ((?host host))
      (and (queueing) (>= ?host:threads (* 1.5 ?host:cores)) (>= ?host:cores ?host:crowd 2) (>= ?host:used 0.75))
      ?host))

(deffunction too-many-threads (?run ?host)
   (str-cat "Host " (of ?host name) " has " (counted (of ?host cores) "core") " for " (of ?host threads)
      (worded " working threads, so the nodes ") (queued ?run) ". OpenMP and libraries such as OpenBLAS start a thread for each core. "
      "Try OMP_NUM_THREADS=" (div (of ?host cores) (of ?host crowd)) (worded ", or bind each node to its own cores.")))

(defrule queueing "A thread that hands work to another on its own core is meant to queue."
   ?run <- (run (time ?time) (queueing ?queueing&:(> ?queueing (* ?*least* ?time))) (yielding ?yielding))
   (not (host (crowded-hosts ?hosts&:(> ?hosts 0))))
   (not (finding (cause shared-core)))
   =>
   (bind ?host (full-of-threads))
   (if ?host then (assert (preface (order 20) (text (too-many-threads ?run ?host))))
    else (if (> (- ?queueing ?yielding) (* ?*least* ?time)) then
      (assert (preface (order 20) (text (str-cat (worded "Other threads or jobs compete for the cores: the nodes ") (queued ?run)
         (worded ". That makes nodes late and messages slow by chance."))))))))

(deffunction judged-time (?run)
   (- (of ?run time) (of ?run excused)))

(deffunction too-short (?run)
   (and (eq (of ?run cut) no) (< (judged-time ?run) (* ?*shortest* (of ?run nodes)))))

(defrule failed "The run ended in a way that the program did not mean."
   (declare (salience ?*recognize*))
   (or (stop (kind ~dismissal&~unrecorded&~exit)) (present (kind ~moving&~silent&~holdup&~ended)))
   =>
   (assert (failed)))

(defrule least-loss
   "A loss must also show beside the setup, or a program that does next to nothing would have findings."
   (declare (salience (- ?*recognize* 5)))
   ?run <- (run (time ?time) (setup ?setup) (totals no))
   (test (not (too-short ?run)))
   =>
   (bind ?share (if-else (crowded) ?*least-crowded* ?*least*))
   (assert (least ?share (max (* ?share ?time) (* 0.002 ?setup) 1e-9))))

(deffunction unexplained "The costliest call for which no rule knows a cause, if it loses enough; else FALSE." (?least)
   (bind ?worst FALSE)
   (do-for-all-facts ((?place place)) (and (eq ?place:cause none) (neq ?place:kind computing) (>= ?place:lost ?least))
      (bind ?least ?place:lost)
      (bind ?worst ?place))
   ?worst)

(deffunction no-cause (?share ?least ?time)
   (bind ?most 0)
   (do-for-all-facts ((?loss left-to-chance)) TRUE (bind ?most (max ?most ?loss:time)))
   (if-else (< ?most ?least) (str-cat "no one cause loses as much as " (human-percent ?share))
      (str-cat "the greatest loss, of " (human-percent (ratio ?most ?time))
         (if-else (< ?most (* ?*least-crowded* ?time)) ", may be chance" ", has no cause that the rules know"))))

(defrule healthy "A master that waits for its workers does as it should."
   (declare (salience ?*close*))
   ?run <- (run (time ?all&:(> ?all 0)) (setup ?setup) (computing ?computing) (waiting ?waiting) (excused ?excused)
                (transfer ?transfer) (io ?io) (other ?other) (queueing ?queueing) (gaps ?gaps) (off-cpu ?off)
                (sleeping ?slept) (exit-status ?status))
   (least ?least ?least-time)
   (not (finding))
   (not (failed))
   =>
   (bind ?time (judged-time ?run))
   (bind ?waiting (- ?waiting ?excused))
   (do-for-fact ((?idle idle-master)) TRUE
      (bind ?time (- ?time ?idle:time))
      (bind ?waiting (- ?waiting ?idle:time)))
   (bind ?off (if-else (>= ?off (* 0.02 ?time)) ?off 0))
   (bind ?computing (- ?computing ?off))
   (bind ?slept (if-else (>= ?slept (* 0.005 ?time)) ?slept 0))
   (bind ?figures (str-cat (human-percent (ratio (- ?computing ?slept) ?time)) " of the time goes to computing, "
      (if-else (> ?slept 0) (str-cat (human-percent (ratio ?slept ?time)) " to sleeping, ") "")
      (if-else (> ?off 0) (str-cat (human-percent (ratio ?off ?time)) " to threads that are off the processor, ") "")
      (human-percent (ratio ?waiting ?time)) " to waiting and " (human-percent (ratio (+ ?transfer ?io ?other) ?time))
      " to " (if-else (> ?other 0) "calls" (if-else (> ?io 0) "transfers and files" "transfers"))))
   (bind ?call (unexplained ?least-time))
   (bind ?none (if ?call
      then (str-cat "the rules know no cause for the " (human-percent (ratio (of ?call lost) ?time)) " that is lost "
              (where ?call))
      else (no-cause ?least ?least-time ?time)))
   (bind ?lost (- ?time ?computing))
   (assert (note (order 0) (text
      (if (eq ?gaps yes)
         then (str-cat (worded "The run cannot be judged without its other nodes. On these, ") ?figures ".")
       else (if (neq ?status "0")
         then (str-cat "Up to that end, " ?figures ".")
       else (if (any-factp ((?part left-out)) TRUE)
         then (str-cat (capital ?figures) ", and " ?none ".")
       else (if (and (>= ?computing (* ?*healthy* ?time)) (not (full-of-threads)))
         then (str-cat "The run is healthy: " ?figures ", and " ?none ".")
       else (if (< ?lost (* 0.02 ?setup))
         then "The run is too short to judge: nearly all of it is starting and ending."
       else (if (or (> ?queueing (* 0.5 ?lost)) (full-of-threads))
         then (str-cat "The program looks healthy, but the want of cores slows it: " ?figures ".")
         else (str-cat (capital ?figures) ", yet " ?none ". tune/tree/summary has all of them.")))))))))))

(defrule exit-status "That of a job which hung, or was aborted, adds nothing."
   (declare (salience ?*close*))
   (run (exit-status ?status&~"0"))
   (not (stop (kind cycle|starvation|exchange|abort)))
   =>
   (assert (preface (order 1) (text (str-cat "The job's exit status is " ?status ", so look in its output for an error.")))))

(defrule short
   (declare (salience ?*close*))
   ?run <- (run (nodes ?n) (time ?time&:(> ?time 0)) (totals no))
   (test (too-short ?run))
   (not (failed))
   =>
   (assert (note (order 0) (text (str-cat "The run is too short to judge: it takes "
      (human-time (/ (judged-time ?run) ?n)) (worded " a node, beside starting and ending."))))))

(defrule empty
   (declare (salience ?*close*))
   (run (time ?time&:(= ?time 0)))
   (not (failed))
   =>
   (assert (note (order 0) (text "There is nothing to judge: no time passes here outside starting and ending."))))

(defrule mostly-setup
   (least ? ?)
   (run (nodes ?n) (time ?time&:(> ?time 0)) (setup ?setup&:(> ?setup (* 0.25 ?time))))
   =>
   (assert (note (order 60) (text (str-cat "Percentages leave out starting and ending, which take "
      (human-time (/ ?setup ?n)) (worded " a node."))))))

(defrule excused
   (least ? ?least)
   (run (nodes ?n) (excused ?time&:(>= ?time ?least)) (paused ?paused))
   =>
   (assert (note (order 61) (text (str-cat (worded "Waiting for nodes that are ")
      (if-else (> ?paused 0) "paused, " "") "starting or ending takes " (human-time (/ ?time ?n))
      (worded " a node, and is not counted as a loss."))))))

(defrule no-lines
   (exists (finding (site ?site&:(str-index "+0x" ?site))))
   =>
   (assert (note (order 65) (text "A site with +0x has no file and line. Build with -g to get them."))))

(defrule unsampled
   (run (unsampled ?why&~""))
   =>
   (assert (note (order 21) (text (str-cat "Routines may go unnamed for want of samples: " ?why ".")))))

(defrule costly-monitor
   (run (time ?time) (monitoring ?monitoring&:(> ?monitoring (* ?*least* ?time) 0)) (throttled no))
   =>
   (assert (note (order 50) (text (str-cat "Recording itself takes " (human-percent (min 1 (/ ?monitoring ?time)))
      " of this run. corrected/tune/diagnosis leaves that out.")))))

(defrule costly-probes "Probes in tiny routines also change the code around them, by an amount that no trace shows."
   (run (time ?time) (monitoring ?monitoring&:(> ?monitoring (* ?*least* ?time) 0)) (throttled yes))
   =>
   (assert (preface (order 15) (text (str-cat "Recording itself takes about "
      (human-percent (min 1 (/ ?monitoring ?time))) " of this run, which corrected/tune/diagnosis leaves out. "
      "Probes in tiny routines also hinder inlining and vectorizing, at a cost that no trace shows: "
      "build without them in the regions that info lists as throttled.")))))

(defrule cut
   (run (cut ~no))
   =>
   (assert (note (order 70)
      (text (worded "This is a part of a run. Waits for nodes or moments outside it count as transfers.")))))

(defrule only-totals
   (run (totals yes) (time ?time) (computing ?computing))
   =>
   (assert (preface (order 10) (text (str-cat "This trace has only totals, so no wait can be traced to its cause. "
      "Calls take " (human-percent (ratio (- ?time ?computing) ?time)) " of the time, with their waits. "
      "See profile and tally/sites, or record without --summary.")))))

(defrule paused
   (run (time ?time) (paused ?paused&:(> ?paused 0)))
   (coverage (unrecorded ?messages) (lone-collectives ?collectives))
   =>
   (assert (preface (order 10) (text (str-cat "MPI_Pcontrol paused the recording for "
      (human-percent (/ ?paused (+ ?paused ?time))) " of the run. What follows covers the rest."
      (if-else (= (+ ?messages ?collectives) 0) ""
         " Where a partner's call was not recorded, a wait for it counts as a transfer."))))))

(defrule gaps
   (run (gaps yes))
   =>
   (assert (preface (order 10) (text
      (worded "Some nodes were not recorded (see info). A wait for one of them counts as a transfer.")))))

(defrule unmatched
   (run (cut no) (totals no) (paused ?paused))
   (coverage (lone-messages ?messages) (lone-collectives ?partial))
   (not (present))
   (test (or (> ?messages 0) (and (> ?partial 0) (= ?paused 0))))
   =>
   (bind ?collectives (if-else (> ?paused 0) 0 ?partial))
   (assert (note (order 80) (text (str-cat "Left out for want of a partner: "
      (if-else (> ?messages 0) (str-cat (counted ?messages "message") " (see comm/unmatched)") "")
      (if-else (> (* ?messages ?collectives) 0) " and " "")
      (if-else (> ?collectives 0) (counted ?collectives "collective call") "") ".")))))

(defrule clocks-disagree "Totals make calls seem to go backward too."
   (run (totals no))
   (coverage (backward ?count&:(> ?count 0)))
   =>
   (assert (note (order 80) (text (str-cat "The clocks disagree: " (counted ?count "message")
      " or collectives end before they begin. corrected/tune/diagnosis does not suffer from that.")))))

(defrule damaged
   (coverage (damaged yes))
   =>
   (assert (preface (order 5) (text "The trace is damaged, so some events are missing. `aimsfs check` says which."))))
