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

(deffunction uneven "They compute more than the others at this place." (?place)
   (and (> (of ?place peer-count) 0) (explains ?place (- (of ?place culprit-time) (of ?place peer-time)))))

(deffunction standing "Of the places with one cause, the highest names the site: it shows the cause itself."
   (?place)
   (* (of ?place lost)
      (if-else (> (of ?place sends) 0) 1e6 1)
      (if-else (and (eq (of ?place cause) wrong-order) (> (of ?place wrong-order) 0.5)) 1e6 1)
      (if-else (and (eq (of ?place cause) needless-barrier) (eq (of ?place pattern) wait-barrier)) 1e6 1)
      (if-else (and (member$ (of ?place cause) (create$ idle-top costly-merge)) (neq (of ?place phase) work)) 1e6 1)
      (if-else (and (eq (of ?place kind) setup) (not (str-index "free" (of ?place name)))) 1e6 1)
      (if-else (eq (of ?place kind) computing) 1 1e3)))

(deffunction belongs "A node's own fault takes in only that node's other places, and only those too small to be told."
   (?place ?leader ?least)
   (and (eq (of ?place cause) (of ?leader cause))
        (or (not (member$ (of ?leader cause) (create$ imbalance slow-stage uneven-split)))
            (and (eq (of ?place culprits) (of ?leader culprits)) (< (of ?place lost) ?least)))))

(deffunction lower (?a ?b)
   (< (standing ?a) (standing ?b)))

(defrule join
   (declare (salience ?*join*))
   (least ? ?least)
   =>
   (bind ?places (sort lower (find-all-facts ((?place place)) (and (neq ?place:cause none) (> ?place:lost 0)))))
   (while (> (length$ ?places) 0)
      (bind ?leader (nth$ 1 ?places))
      (bind ?joined 0)
      (bind ?left (create$))
      (foreach ?place (rest$ ?places)
         (if (belongs ?place ?leader ?least)
            then (bind ?joined (+ ?joined (of ?place lost)))
            else (bind ?left (create$ ?left ?place))))
      (bind ?places ?left)
      (bind ?lost (+ (of ?leader lost) ?joined))
      (if (>= ?lost ?least) then (modify ?leader (lost ?lost) (joined ?joined) (leads yes)))))

;;; Settings for whatif/.

(deffunction faster "The setting for a place that runs so many times faster." (?place ?factor)
   (format nil "cpu%s%s=%.3f" (if-else (eq (of ?place setting) "") "" "@") (of ?place setting) (float ?factor)))

(deffunction overlapped "Work that n nodes do in turn takes an n-th of the time when they do it at once." (?place)
   (faster ?place (+ 1 (ratio (of ?place lost) (of ?place time)))))

(deffunction balanced (?place)
   (str-cat "balance="
      (if-else (or (eq (of ?place setting) "") (> (of ?place joined) (* 0.2 (of ?place lost)))
                   (and (= (of ?place peer-count) 0) (neq (of ?place culprit-computing) (of ?place others-computing))
                        (> (of ?place others-computing) 0)))
         all (of ?place setting))))

(deffunction skipped (?place)
   (str-cat "skip=" (of ?place setting)))

(deffunction report "Asserts the finding of a place." (?place ?nodes ?says ?detail ?advice ?whatif ?premise)
   (assert (finding (cause (of ?place cause)) (time (of ?place lost)) (nodes ?nodes) (site (of ?place site))
      (says ?says) (detail (str-cat ?detail (elsewhere ?place))) (advice ?advice) (whatif ?whatif) (premise ?premise)
      (pace (if-else (and (oversubscribed) (queueing)) "the want of cores" ""))
      (from (of ?place from)) (until (of ?place until)))))
