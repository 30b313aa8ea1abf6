;;; Work or noise? The files before this one take a late node at its word. Where there are samples, this one checks.

(defglobal
   ?*steady* = 0.06                  ; by which a node must be slower even in its quickest steps
   ?*gross* = 0.25                   ; or in all, where its core does not explain that
   ?*unseen* = 0.3)                  ; of what disturbs a core, the part that may come on top through caches and memory

(deftemplate preempted-loss "Set by the rules: waiting that a place owes to preemption." (slot place) (slot time))

(deffunction routine-exceeds "Whether one routine takes half as long again as on the peers, beyond a factor." (?place ?factor)
   (and (sampled ?place) (eq (of ?place basis) excess)
        (>= (of ?place routine-time) (* 1.5 ?factor (of ?place peer-routine-time)))))

(deffunction slower "Whether the culprits are slower at a place in a way that chance does not explain." (?place)
   (bind ?share (ratio (surplus ?place) (of ?place culprit-time)))
   (or (and (> (of ?place peer-count) 0) (>= ?share ?*steady*) (>= (of ?place steady-surplus) ?*steady*))
       (and (neq (of ?place cause) wandering-imbalance)
            (or (>= ?share ?*gross*) (routine-exceeds ?place 1)))))

(deffunction core-explains "Whether the culprits' cores alone could make them that slow." (?place)
   (bind ?factor (* (of ?place core-slower) (+ 1 (* ?*unseen* (- (of ?place core-disturbed) 1)))))
   (and (> ?factor (+ 1 ?*steady*)) (not (routine-exceeds ?place ?factor))
        (< (of ?place culprit-time) (* (of ?place peer-time) ?factor (+ 1 ?*steady*)))))

(deffunction proven (?place)
   (and (slower ?place) (not (core-explains ?place))))

(deffunction disturbed "Whether preemption is behind much of the waiting." (?place)
   (do-for-fact ((?run run)) TRUE (>= (* (of ?place preempted) (- ?run:nodes 1)) (* 0.25 (of ?place lost)))))

(defrule slower-core
   (declare (salience (+ ?*join* 3)))
   ?place <- (place (kind computing) (checked no) (cause imbalance|wandering-imbalance|slow-host)
                    (asleep ?asleep&:(< ?asleep 0.2)) (core-slower ?slower))
   (test (and (slower ?place) (core-explains ?place) (not (disturbed ?place))))
   =>
   (modify ?place (checked core) (cause (if-else (> ?slower (+ 1 ?*steady*)) slow-host noise))))

(defrule work-or-noise
   "More work brings more preemption with it, and that part stays with the work."
   (declare (salience (+ ?*join* 2)))
   (run (nodes ?n))
   ?place <- (place (kind computing) (checked no) (stretched ?stretched&:(> ?stretched 0)) (preempted ?preempted)
                    (cause ?cause&imbalance|wandering-imbalance|slow-host) (lost ?lost) (culprit-count ?count)
                    (asleep ?asleep&:(< ?asleep 0.2)))
   =>
   (bind ?disturbed (disturbed ?place))
   (bind ?jitter (and (>= (of ?place steady) (- 1 ?*gross*)) (not (swings ?place))
                      (or ?disturbed (not (repeats-unevenly ?place)))))
   (bind ?work (if (proven ?place) then (min ?lost (* (surplus ?place) ?stretched (- ?n ?count)))
                else (if-else ?jitter 0 (max 0 (- ?lost (* ?preempted (- ?n 1)))))))
   (if ?disturbed then (assert (preempted-loss (place (fact-index ?place)) (time (- ?lost ?work)))))
   (modify ?place (checked (if-else (proven ?place) work noise))
      (lost (if-else (or ?disturbed (and (proven ?place) (eq ?cause wandering-imbalance))) ?work ?lost))
      (cause (if (proven ?place) then (if-else (eq ?cause slow-host) ?cause imbalance)
              else (if-else ?jitter noise wandering-imbalance)))))

(defrule tell-preemption
   (declare (salience ?*tell*))
   (least ?share ?least)
   (preemption (nodes ?nodes) (time ?time) (computing ?computing))
   =>
   (bind ?lost 0)
   (do-for-all-facts ((?part preempted-loss)) TRUE (bind ?lost (+ ?lost ?part:time)))
   (if (>= ?lost (* ?least (/ (max ?share ?*least-crowded*) ?share))) then
      (assert (finding (cause noise) (time ?lost) (nodes ?nodes)
         (says (str-cat (worded "is lost to waiting for nodes that have lost their processor: ") (who ?nodes)))
         (detail (str-cat (does ?nodes "is" "are") " ready to compute, but without a core, for "
            (human-percent (ratio ?time ?computing)) " of " (if-else (several ?nodes) "their" "its")
            " time between calls. That is no fault of the program's."))
         (advice (if-else (oversubscribed) (worded "run at most one node a core.")
            (str-cat (worded "look for other processes on those cores, for nodes that are bound to the same core, ")
               "and for a CPU quota (nr_throttled in the cgroup's cpu.stat).")))
         (whatif "cpu@(off-cpu)=1000000") (premise "If they always had a core while they compute")))
    else (assert (left-to-chance (time ?lost)))))

(defrule tell-jitter
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause noise) (checked ~core) (culprits ?nodes))
   =>
   (bind ?finding (report ?place ?nodes (worded "is lost to delays that wander from node to node") ""
      (str-cat "look for what else uses the hosts' caches and memory, or changes their clock speed; "
         "or synchronize less often, so that such delays cancel.")
      "balance=all" (worded "If no node were ever slower than another")))
   (modify ?finding (routine "")
      (detail (str-cat
         (worded "At their best the nodes are equally quick, but now one is slower and now another, most of all ")
         (where ?place) "." (victims ?place)))))

(defrule tell-slower-core
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (checked core) (cause ?cause) (culprits ?nodes) (core-slower ?slower)
                    (core-disturbed ?disturbed))
   =>
   (bind ?finding (report ?place ?nodes
      (str-cat "is lost to " (if-else (eq ?cause noise) "cores whose speed changes" "a slower processor") ", on " (who ?nodes)) ""
      (str-cat "look for other work on the same cores' second threads, on the host, or on the machine beneath a virtual one; "
         "and at the clock speeds.")
      "balance=all" (worded "With all nodes equally fast")))
   (modify ?finding (routine "")
      (detail (str-cat "A fixed loop takes "
         (if-else (eq ?cause noise) (str-cat (human-percent (- ?disturbed 1)) " longer there than at its best")
            (str-cat (human-percent (- ?slower 1)) " longer there than on the others"))
         ", so the program's work may well be even." (victims ?place)))))
