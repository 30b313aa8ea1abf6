;;; Steps and phases: what changes as the run goes on. aimsfs-steps(7) says how they are found.

(deftemplate phase
   (slot number)
   (slot kind)                       ; start-up, steps or shut-down
   (slot from) (slot until) (slot first) (slot steps)
   (slot slowest)                    ; the node that is so in most steps, or -1
   (slot typical-from (default 0)) (slot typical-until (default 0))   ; a step of median length, if no other phase has steps
   (slot routine)                    ; the busiest, if there are several phases or a long start-up
   (slot share (default 0)))         ; that one's, of the computing or, if that is more, of the phase's length

(deftemplate change "Some steps of a phase take longer than the others."
   ;; drift: the slowest node's work grows. calls: the time in calls does. slow: a few stand out. start: the first do.
   (slot kind) (slot phase)
   (slot time)                       ; beyond what usual steps would take
   (slot usual) (slot changed)       ; a step's time; if it grows, at first and at last
   (slot count) (slot period (default 0))
   (slot step) (slot from) (slot until)   ; an example
   (slot node (default -1))          ; if it is mainly one node's
   (slot lead (default 0))           ; of that node over the mean, in the last steps
   ;; named: one routine takes longer. spread: several do. same or off-cpu: no code does.
   (slot samples (default none))
   (slot routine (default "")) (slot routine-place (default ""))
   (slot routine-time (default 0)) (slot usual-routine-time (default 0))   ; in a step
   (slot whatif (default "")))

(deftemplate trial "Set by the rules: the steps take the lesser part of the run."
   (slot least))                     ; what a finding outside them must lose

(defglobal
   ?*growth* = 1.5                   ; by which steps must grow: a host's own speed may change by less
   ?*slow-steps* = 0.25              ; the share that rare slow steps must take to be a finding, and not a note
   ?*bare* = 2e-5                    ; a shorter step is only calls, and the slow ones are the program's work
   ?*mostly* = 0.85                  ; of a loss, for it to lie in the steps, or outside them
   ?*trial* = 0.02)                  ; a node's time in steps, below which they are not judged by themselves

(deffunction with-threads "A time of the nodes, as that of all their threads, which is what losses are summed over." (?time)
   (do-for-fact ((?run run)) TRUE
      (* ?time (max 1 (ratio ?run:time (- (* ?run:nodes ?run:span) ?run:setup ?run:paused))))))

(deffunction judged "What losses in the steps are measured against." ()
   (do-for-fact ((?run run)) TRUE
      (if-else (any-factp ((?trial trial)) TRUE) (do-for-fact ((?steps steps)) TRUE (with-threads ?steps:time)) ?run:time)))

(deffunction culprit-of (?change)
   (if-else (< (of ?change node) 0) "" (str-cat (of ?change node))))

(deffunction routine-clause (?fact)
   (if-else (eq (of ?fact routine-place) "") "" (str-cat ", in " (of ?fact routine-place))))

(deffunction report-change (?change ?cause ?says ?detail ?advice ?premise)
   (assert (finding (cause ?cause) (time (of ?change time)) (nodes (culprit-of ?change))
      (routine (of ?change routine)) (phase (str-cat (of ?change phase)))
      (says (str-cat ?says (routine-clause ?change))) (detail ?detail) (advice ?advice)
      (whatif (if-else (eq (of ?change whatif) "balance=all")
         (excepting "balance=all" (works-outside-steps (of ?change time))) (of ?change whatif)))
      (premise ?premise) (pace (if-else (queueing) "the want of cores" ""))
      (from (of ?change from)) (until (of ?change until)))))

(deffunction shown "Whether code is seen to take longer. Without samples, a want of cores could be the cause." (?change)
   (if-else (eq (of ?change samples) none) (not (crowded)) (member$ (of ?change samples) (create$ named spread))))

(deffunction special "Whether one routine takes several times as long as in other steps." (?change)
   (and (eq (of ?change samples) named) (>= (of ?change routine-time) (* 2 (of ?change usual-routine-time)))))

(deffunction only-waits "Whether neither code nor calls take that much longer. Then other findings tell of the waiting." (?change)
   (do-for-fact ((?run run)) TRUE
      (and (or (eq (of ?change kind) calls) (eq (of ?change samples) same))
           (< (+ ?run:transfer ?run:io ?run:other) (* 0.25 (of ?change time))))))

(deffunction growth-of (?change)
   (str-cat " from " (human-time (of ?change usual)) " to " (human-time (of ?change changed))))

(defrule drift
   (declare (salience ?*tell*))
   (least ? ?least)
   ?change <- (change (kind ?kind&drift|calls) (time ?time&:(>= ?time ?least)) (count ?count) (node ?node)
                      (usual ?first) (changed ?last&:(>= ?last (* ?*growth* ?first))) (phase ?phase))
   (phase (number ?phase) (first ?step))
   (test (and (shown ?change) (not (only-waits ?change))))
   =>
   (report-change ?change drift
      (if (eq ?kind calls) then "is lost to steps that grow, in their calls"
       else (if-else (< ?node 0) "is lost to steps that grow"
          (str-cat (worded "is lost to imbalance that grows, on node ") ?node)))
      (str-cat (if-else (eq ?kind calls) "A step" (if-else (< ?node 0) "A step's work" "Its work in a step")) " grows"
         (growth-of ?change) " over " (counted ?count "step")
         (if-else (< ?node 0) "" (str-cat ", and ends " (human-time (of ?change lead)) " above the mean"))
         ". A longer run would lose a larger share."
         (if-else (eq (of ?change samples) spread) " No one routine makes that difference." ""))
      (str-cat (if (eq ?kind calls) then "look for messages that grow, or that are never received"
          else (if-else (< ?node 0) "look for what piles up, such as a list that is searched or data that falls out of order"
                  "share the work out anew as the run goes on"))
         ". Compare step/" ?step "-" (+ ?step (div ?count 10)) "/profile with step/"
         (- (of ?change step) (div ?count 10)) "-" (of ?change step) "/profile.")
      (if-else (< ?node 0) "If all steps were like the first" "With each step's work spread evenly")))

(deffunction which-steps (?change)
   (if (> (of ?change period) 0) then (return (str-cat "One step in every " (human-count (of ?change period)) " takes")))
   (if (eq (of ?change kind) start) then
      (return (if-else (= (of ?change count) 1) "The first step takes"
         (str-cat "The first " (counted (of ?change count) "step") " each take"))))
   (if-else (= (of ?change count) 1) (str-cat "Step " (of ?change step) " takes")
      (str-cat (counted (of ?change count) "step") " each take")))

(deffunction slowness (?change)
   (str-cat (which-steps ?change) " " (human-time (of ?change changed)) ", where the others take "
      (human-time (of ?change usual))))

(deffunction on-node (?change)
   (if-else (< (of ?change node) 0) "" (str-cat (worded " on node ") (of ?change node))))

(deffunction only-larger "Whether slow steps that keep no beat do more of what the others do, as in a factorization." (?change)
   (do-for-fact ((?run run)) TRUE
      (and (= (of ?change period) 0) (> (of ?change usual-routine-time) (* 0.1 ?run:nodes (of ?change usual))))))

(defrule slow-steps "A program may well rebuild its lists every few steps, so only a large share is a finding."
   (declare (salience ?*tell*))
   (least ? ?least)
   ?change <- (change (kind slow) (time ?time&:(>= ?time ?least)) (period ?period) (step ?step)
                      (usual ?usual&:(>= ?usual ?*bare*)))
   (test (or (special ?change) (and (> ?period 0) (neq (of ?change samples) off-cpu) (not (crowded))
                                    (not (only-waits ?change)))))
   =>
   (if (and (>= ?time (* ?*slow-steps* (judged))) (not (only-larger ?change)))
    then (report-change ?change slow-steps (str-cat "is lost to a few slow steps" (on-node ?change))
            (str-cat (slowness ?change) ". The longest is step " ?step ".")
            (str-cat "do that work less often, or while the next steps go on. step/" ?step "/profile shows it.")
            "If that routine took no longer in those steps than in the others")
    else (assert (note (order 25) (text (str-cat (slowness ?change) (routine-clause ?change) ". That is "
            (human-percent (ratio ?time (judged))) " of the time."))))))

(defrule warm-up
   (declare (salience ?*tell*))
   (least ? ?least)
   ?change <- (change (kind start) (time ?time&:(>= ?time (* 2 ?least))) (count ?count) (step ?step))
   (test (or (special ?change) (and (> ?count 1) (eq (of ?change samples) none) (not (crowded)))))
   =>
   (report-change ?change warm-up (str-cat "is lost to a slow start of the steps" (on-node ?change))
      (str-cat (slowness ?change) ". A longer run would lose a smaller share.")
      (str-cat "look for memory that is touched for the first time, or for what is built on first use. step/"
         (+ ?step 1) "-/tune/diagnosis leaves that out.")
      "If that routine took no longer in the first steps than in the others"))

;;; Imbalance that moves.

(deffunction culprits-in-turn "Such as: node 0 from step 1, then node 2 from step 61. Empty unless they differ." ()
   (bind ?text "")
   (bind ?latest -1)
   (bind ?count 0)
   (do-for-all-facts ((?phase phase)) (and (>= ?phase:slowest 0) (<> ?phase:slowest ?latest))
      (bind ?latest ?phase:slowest)
      (bind ?count (+ ?count 1))
      (if (<= ?count 4) then
         (bind ?text
            (str-cat ?text (if-else (= ?count 1) "" ", then ") (worded "node ") ?latest " from step " ?phase:first))))
   (if-else (< ?count 2) "" (str-cat ?text (if-else (> ?count 4) ", and so on" ""))))

(defrule moving-imbalance
   (declare (salience (- ?*tell* 1)))
   (steps (phases ~1))
   ?finding <- (finding (cause ?cause&wandering-imbalance|imbalance) (nodes ?nodes) (site ?site))
   ?place <- (place (leads yes) (cause ?cause) (site ?site))
   (test (and (or (neq ?cause imbalance) (several ?nodes)) (neq (culprits-in-turn) "")
              (or (not (any-factp ((?steps steps)) (> ?steps:count (of ?place loop-steps)))) (= (of ?place loop-steps) 0))))
   =>
   (modify ?finding (cause moving-imbalance)
      (says (str-cat (worded "is lost to uneven work that moves from node to node as the run goes on, ")
         (where ?place)))
      (detail (str-cat "The slowest is " (culprits-in-turn) "." (victims ?place)))
      (advice "share the work out anew as the run goes on. phase/N/tune/diagnosis tells of each phase.")))

;;; A short trial, in which start-up and shut-down take longer than the steps.

(defrule trial "What follows the steps of a job that runs or hangs is no shut-down.
   Steps of all lengths, as in a factorization, end with their work: no longer run would have more of them."
   (declare (salience (- ?*recognize* 6)))
   (not (present))
   (not (trial))
   ?old <- (least ?share ?least)
   (run (nodes ?n) (time ?all) (cut no))
   (steps (time ?time&:(> ?time (* ?n ?*trial*))&:(< (with-threads ?time) (* 0.5 ?all))) (alike ?alike&:(>= ?alike 0.45)))
   =>
   (retract ?old)
   (assert (trial (least ?least)) (least ?share (* ?share (with-threads ?time)))))

(deffunction stepped "The part of a finding's loss that lies in the steps." (?finding)
   (if (neq (of ?finding stepped) unknown) then (return (of ?finding stepped)))
   (if-else (or (neq (of ?finding phase) "")
                (any-factp ((?place place)) (and (eq ?place:site (of ?finding site)) (eq ?place:in-steps yes))))
      (of ?finding time) 0))

(deffunction in-steps "In a trial: whether a finding loses enough there to be told for that, or nothing elsewhere." (?finding)
   (do-for-fact ((?least least)) TRUE
      (>= (stepped ?finding) (min (nth$ 2 ?least:implied) (* ?*mostly* (of ?finding time))))))

(defrule small-outside-the-steps
   (declare (salience (- ?*tell* 2)))
   (trial (least ?least))
   ?finding <- (finding (fatal no) (headline "") (time ?time&:(< ?time ?least)))
   (test (not (in-steps ?finding)))
   =>
   (retract ?finding))

(deffunction said-first (?sentence ?detail)
   (str-cat ?sentence (if-else (eq ?detail "") "" " ") ?detail))

(defrule steps-come-first
   (declare (salience (- ?*tell* 3)))
   (trial)
   ?finding <- (finding (fatal no) (headline "") (tier 0) (time ?time) (detail ?detail))
   (test (in-steps ?finding))
   =>
   (bind ?all (>= (stepped ?finding) (* ?*mostly* ?time)))
   (bind ?share (human-percent (min 1 (/ (stepped ?finding) (judged)))))
   (modify ?finding (tier 1) (detail (said-first
      (if-else ?all (str-cat "That is " ?share " of the steps' time.") (str-cat "In the steps it takes " ?share " of the time."))
      ?detail))))

(defrule outside-the-steps
   (declare (salience (- ?*tell* 4)))
   (steps)
   (run (cut no))
   ?finding <- (finding (tier 0) (outside no) (time ?time) (stepped ?stepped&~unknown&:(< ?stepped (* (- 1 ?*mostly*) ?time)))
                        (detail ?detail))
   =>
   (modify ?finding (outside yes) (detail (said-first "Nearly all of that lies outside the steps." ?detail))))

(deffunction mostly-in (?phase)
   (bind ?share (of ?phase share))
   (if (< ?share 0.2) then (return ""))
   (str-cat (if-else (> ?share 0.5) ", mostly" (str-cat ", " (human-percent ?share))) " in " (of ?phase routine)))

; Of two that are equal to the nanosecond, the earlier counts as longer.
(deffunction is-longer (?a ?b)
   (bind ?more (- (- (of ?a until) (of ?a from)) (- (of ?b until) (of ?b from))))
   (if (< (abs ?more) 5e-10) then (< (of ?a number) (of ?b number)) else (> ?more 0)))

(deffunction longer-phases (?phase)
   (length$ (find-all-facts ((?other phase)) (and (eq ?other:kind steps) (is-longer ?other ?phase)))))

(deffunction length-of (?phase)
   (human-time (- (of ?phase until) (of ?phase from))))

(defrule tell-trial
   (trial)
   (run (nodes ?n))
   (steps (count ?count) (time ?time))
   ?start <- (phase (kind start-up))
   ?end <- (phase (kind shut-down))
   =>
   (assert (preface (order 30) (text (str-cat "The " (counted ?count "step") " take only " (human-time (/ ?time ?n))
      ". Start-up takes " (length-of ?start) (mostly-in ?start) ", and shut-down " (length-of ?end) (mostly-in ?end)
      ". A longer run is mostly steps, so what they lose comes first.")))))

;;; The run's shape.

(deffunction phases-differ "Whether in the length of their steps, or in a routine that would be named." (?usual)
   (any-factp ((?a phase) (?b phase))
      (and (eq ?a:kind ?b:kind steps)
           (or (> (abs (- (/ (- ?a:until ?a:from) ?a:steps) ?usual)) (* 0.05 ?usual))
               (and (>= (min ?a:share ?b:share) 0.3) (neq ?a:routine ?b:routine))))))

(defrule tell-steps
   (least ? ?)
   (not (trial))
   (run (nodes ?n))
   (steps (count ?count) (time ?time) (phases ?phases))
   =>
   (bind ?usual (/ ?time ?n ?count))
   (bind ?differ (and (> ?phases 1) (phases-differ ?usual)))
   (bind ?text "")
   (do-for-all-facts ((?phase phase)) (and ?differ (eq ?phase:kind steps) (< (longer-phases ?phase) 4))
      (bind ?text (str-cat ?text " Phase " ?phase:number " has " (human-count ?phase:steps) " of "
         (human-time (/ (- ?phase:until ?phase:from) ?phase:steps)) (mostly-in ?phase) ".")))
   (assert (note (order 11) (text (str-cat "The run has " (counted ?count "step")
      (if-else ?differ "" (str-cat " of " (human-time ?usual) " on average"))
      (if-else (> ?phases 1) (str-cat ", in " ?phases " phases (see tune/phases)." ?text) "."))))))

(defrule no-steps
   (least ? ?)
   (not (steps))
   (run (cut no))
   =>
   (assert (note (order 11) (text (worded "The run has no steps: no loop of calls is common to its nodes.")))))

(defrule show-typical-step "Work that is uneven in every step shows best in a usual one. The costliest may do other work."
   (declare (salience (- ?*tell* 1)))
   (place (leads yes) (cause imbalance) (from ?from) (until ?until) (steady-surplus ?surplus&:(>= ?surplus ?*steady*))
          (loop-steps ?steps&:(> ?steps 1)) (steps ?visits&:(>= ?visits (* 0.9 ?steps))))
   (steps (phases 1))
   (phase (kind steps) (typical-from ?start) (typical-until ?end))
   ?finding <- (finding (cause imbalance) (from ?from) (until ?until))
   (test (or (<> ?from ?start) (<> ?until ?end)))
   =>
   (modify ?finding (from ?start) (until ?end)))
