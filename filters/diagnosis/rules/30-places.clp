;;; From places to findings. Each place is weighed; the files that follow give it a cause; places with one cause are
;;; joined; and the file that gave the cause puts it into words.

(defrule weigh "Computing is lost only where others wait for it. Time in a call is lost itself, too."
   (declare (salience ?*weigh*))
   ?place <- (place (lost unknown) (kind ?kind) (time ?time) (delay ?delay))
   =>
   (modify ?place (lost (if-else (eq ?kind computing) ?delay (+ ?time ?delay)))))

(deffunction explains "Whether each culprit's surplus, if all others waited for it, would make half of the delay."
   (?place ?surplus)
   (do-for-fact ((?run run)) TRUE
      (>= (* ?surplus (- ?run:nodes (of ?place culprit-count))) (* 0.5 (of ?place delay)))))

(deffunction overloaded "The culprits compute more than the others, over the whole run." (?place)
   (explains ?place (- (of ?place culprit-computing) (of ?place others-computing))))

(deffunction uneven "They compute more than the others at this place, or the slowest of them does." (?place)
   (and (> (of ?place peer-count) 0)
        (or (explains ?place (surplus ?place))
            (>= (* (of ?place lead) (+ (of ?place culprit-count) (of ?place peer-count))) (* 0.75 (of ?place delay))))))

(deffunction calls-each (?place)
   (ratio (of ?place count) (+ (of ?place culprit-count) (of ?place peer-count))))

(deffunction steps-uneven "Whether some node's lead in each step would make half of the delay." (?place)
   (any-factp ((?steps steps) (?run run))
      (and (eq (of ?place in-steps) yes) (>= (* ?steps:lead ?steps:count ?run:nodes) (* 0.5 (of ?place delay))))))

(deffunction repeats-unevenly
   "Whether a step has several instances, which differ too little in length to make the waiting. Then their number does.
   By chance alone, the slowest of more nodes lies further from the mean."
   (?place)
   (do-for-fact ((?run run)) TRUE
      (and (>= (of ?place loop-steps) 8) (>= (of ?place steps) (* 1.5 (of ?place loop-steps))) (steps-uneven ?place)
           (< (* (- 1 (of ?place steady)) (of ?place time) (+ 1 (/ (log ?run:nodes) 4))) (of ?place delay)))))

(defrule routine-is-beside-the-point "Where nodes or steps differ, the routine with most of the time need not."
   (declare (salience (+ ?*join* 1)))
   ?place <- (place (kind computing) (routine ~"") (basis ?basis&~excess) (cause ?cause) (peer-count ?peers))
   (test (or (and (eq ?cause wandering-imbalance) (eq ?basis most) (not (repeats-unevenly ?place)))
             (and (member$ ?cause (create$ imbalance slow-stage uneven-split slow-host)) (> ?peers 0))))
   =>
   (modify ?place (routine "") (routine-place "")))

(deffunction standing "Of the places with one cause, the highest names the site: it shows the cause itself."
   (?place)
   (* (of ?place lost)
      (if-else (> (of ?place sends) 0) 1e6 1)
      (if-else (and (eq (of ?place cause) wrong-order) (> (of ?place wrong-order) 0.5)) 1e6 1)
      (if-else (and (eq (of ?place cause) serialized) (member$ (of ?place pattern) (create$ late-sender late-receiver wrong-order)))
         1e6 1)
      (if-else (and (eq (of ?place cause) needless-barrier) (eq (of ?place pattern) wait-barrier)) 1e6 1)
      (if-else (and (member$ (of ?place cause) (create$ idle-top costly-merge)) (neq (of ?place phase) work)) 1e6 1)
      (if-else (and (eq (of ?place kind) setup) (not (str-index "free" (of ?place name)))) 1e6 1)
      (if-else (eq (of ?place kind) computing) 1 1e3)))

(deffunction adds-up "Whether a sentence can give the routine's time at both places as one." (?a ?b)
   (and (eq (of ?a basis) (of ?b basis) excess) (by-step ?a) (by-step ?b)))

(deffunction called-elsewhere (?leader ?places)
   (foreach ?place ?places (if (neq (of ?place routine-place) (of ?leader routine-place)) then (return TRUE)))
   FALSE)

(deffunction sum-of (?places ?slot)
   (bind ?sum 0)
   (foreach ?place ?places (bind ?sum (+ ?sum (of ?place ?slot))))
   ?sum)

(deffunction belongs
   "A node's own fault takes in only that node's other places: those of its routine, those too small to be told, and
   all in which it just has more of everything. Routines that each make a whole difference are told one by one."
   (?place ?leader ?least)
   (and (eq (of ?place cause) (of ?leader cause))
        (or (not (member$ (of ?leader cause) (create$ imbalance slow-stage uneven-split)))
            (same-fault ?place ?leader)
            (and (eq (of ?place culprits) (of ?leader culprits))
                 (or (same-routine ?place ?leader) (< (of ?place lost) ?least)
                     (and (like-the-rest ?place) (like-the-rest ?leader)
                          (member$ no (create$ (of ?place routine-whole) (of ?leader routine-whole)))))))))

(deffunction lower (?a ?b)
   (< (standing ?a) (standing ?b)))

(deffunction least-share "Work that has been told from noise needs no margin for it. Noise itself must be ample."
   (?place ?share)
   (if (eq (of ?place checked) work) then (* ?*least* (if-else (>= (of ?place steady-surplus) 0.1) 0.6 1))
    else (if-else (eq (of ?place checked) noise) (max ?share ?*least-crowded*) ?share)))

(deffunction lost-in-steps (?place)
   (if-else (eq (of ?place in-steps) yes) (of ?place lost) 0))

(defrule join
   (declare (salience ?*join*))
   (least ?share ?least)
   =>
   (bind ?places (sort lower (find-all-facts ((?place place)) (and (neq ?place:cause none) (> ?place:lost 0)))))
   (while (> (length$ ?places) 0)
      (bind ?leader (nth$ 1 ?places))
      (bind ?joined 0)
      (bind ?own 0)
      (bind ?like (create$))
      (bind ?stepped (lost-in-steps ?leader))
      (bind ?left (create$))
      (foreach ?place (rest$ ?places)
         (if (belongs ?place ?leader ?least)
            then (bind ?stepped (+ ?stepped (lost-in-steps ?place)))
                 (if (same-routine ?place ?leader)
                    then (bind ?own (+ ?own (of ?place lost)))
                         (if (adds-up ?place ?leader) then (bind ?like (create$ ?like ?place)))
                    else (bind ?joined (+ ?joined (of ?place lost))))
            else (bind ?left (create$ ?left ?place))))
      (bind ?places ?left)
      (bind ?lost (+ (of ?leader lost) ?own ?joined))
      (if (>= ?lost (* ?least (/ (least-share ?leader ?share) ?share))) then
         (modify ?leader (lost ?lost) (joined ?joined) (own ?own) (stepped ?stepped) (leads yes)
            (like-time (sum-of ?like routine-time)) (like-peer-time (sum-of ?like peer-routine-time))
            (other-callers (if-else (called-elsewhere ?leader ?like) yes no)))
       else (assert (left-to-chance (time ?lost))))))

;;; Settings for whatif/.

(deffunction faster "All parallel regions have one name, so one of them can be sped up only by its routine." (?place ?factor)
   (bind ?setting (of ?place setting))
   (if (eq (of ?place name) "omp_parallel") then
      (if (not (sampled ?place)) then (return ""))
      (bind ?setting (of ?place routine-setting)))
   (format nil "cpu%s%s=%.3f" (if-else (eq ?setting "") "" "@") ?setting (float ?factor)))

(deffunction all-faster "The setting under which all computing takes so much less in sum." (?time)
   (do-for-fact ((?run run)) TRUE (format nil "cpu=%.3f" (+ 1.0 (ratio ?time ?run:computing)))))

(deffunction overlapped "Work that n nodes do in turn takes an n-th of the time when they do it at once.
   If that work lies at several places, all computing is sped up by as much in sum." (?place)
   (if (> (of ?place joined) (* 0.2 (of ?place lost))) then (return (all-faster (of ?place lost))))
   (if (or (= (of ?place own) 0) (= (of ?place routine-anywhere) 0)) then
      (return (faster ?place (+ 1 (ratio (of ?place lost) (of ?place time))))))
   (bind ?count (of ?place culprit-count))
   (do-for-fact ((?run run)) TRUE
      (format nil "cpu@%s=%.3f" (of ?place routine-setting) (+ 1.0 (ratio (of ?place lost)
         (+ (* ?count (of ?place routine-anywhere)) (* (- ?run:nodes ?count) (of ?place others-routine-anywhere))))))))

(deffunction one-routine "Whether a sampled routine has all of a place's loss." (?place)
   (and (sampled ?place) (eq (of ?place routine-holds-all) no) (<= (of ?place joined) (* 0.2 (of ?place lost)))))

(deffunction culprits-alone "Whether the others have next to none of the sampled routine." (?place)
   (and (sampled ?place) (or (> (of ?place peer-count) 0) (serial ?place))
        (< (of ?place peer-routine-time) (* 0.05 (of ?place routine-time)))))

(deffunction serial-routine "Whether a routine that only one node runs is nearly all of a serial place." (?place)
   (and (serial ?place) (>= (of ?place routine-time) (* 0.9 (of ?place time)))
        (< (of ?place others-routine-anywhere) (* 0.05 (of ?place routine-time)))))

(deffunction balanced "A node that gets less of the work gets less of the other routines too.
   A replay knows only a routine's mean share, so one that varies is evened out with its whole place." (?place)
   (if (and (one-routine ?place) (or (> (of ?place peer-count) 0) (serial-routine ?place)) (neq (of ?place basis) varying)
            (or (culprits-alone ?place) (eq (other-routines ?place) "")))
      then (return (str-cat "balance=" (of ?place routine-setting))))
   (str-cat "balance="
      (if-else (or (eq (of ?place setting) "")
                   (> (+ (of ?place joined) (of ?place own)) (* (if-else (eq (of ?place name) "") 0.1 0.2) (of ?place lost)))
                   (and (= (of ?place peer-count) 0) (not (serial ?place)) (> (of ?place others-computing) 0)
                        (neq (of ?place culprit-computing) (of ?place others-computing))))
         all (of ?place setting))))

(deffunction skipped (?place)
   (str-cat "skip=" (of ?place setting)))

(deffunction sampling-error (?place ?whatif)
   (if-else (and (sampled ?place) (str-index (of ?place routine-setting) ?whatif)) (of ?place routine-error) 0))

(deffunction surely "Gathered messages still take some time; the samples may err; and no new split evens out noise."
   (?place ?whatif)
   (* (if-else (eq ?whatif "net=ideal") ?*ideal-reached* 1)
      (max 0 (- 1 (sampling-error ?place ?whatif)))
      (if (and (eq (of ?place checked) work) (> (of ?place peer-count) 0))
         then (min 1 (ratio (* (surplus ?place) (of ?place stretched) (of ?place peer-count)) (of ?place delay)))
         else 1)))

(deffunction report "Asserts the finding of a place." (?place ?nodes ?says ?detail ?advice ?whatif ?premise)
   (bind ?narrow (narrowed ?place ?whatif))
   (assert (finding (cause (of ?place cause)) (time (of ?place lost)) (nodes ?nodes) (site (of ?place site))
      (routine (if-else (and (eq (of ?place kind) computing) (not (sampled ?place))) (of ?place name) (of ?place routine)))
      (condition (if-else (and (sampled ?place) (eq ?whatif (str-cat "balance=" (of ?place routine-setting))))
         (str-cat "if " (of ?place routine-name) " were even") ""))
      (sure (surely ?place ?whatif))
      (hoped (* (max 1 (of ?place stretched))
                (+ 1 (if-else (eq (of ?place routine-whole) yes) 0 (sampling-error ?place ?whatif)))))
      (says ?says) (detail (str-cat ?detail (sleeps ?place) (other-routines ?place) (elsewhere ?place)))
      (advice ?advice) (whatif ?narrow)
      (premise (if-else (and (eq ?whatif "net=ideal") (neq ?narrow ?whatif) (= (of ?place dozed) 0))
         "If these calls took no time" ?premise))
      (pace (if-else (and (oversubscribed) (queueing)) "the want of cores" ""))
      (stepped (of ?place stepped)) (from (of ?place from)) (until (of ?place until)))))
