;;; balance=all and net=ideal change the whole run. So that a finding gets no gain that its own fix would not bring,
;;; they leave out what is lost to other causes.

(defglobal
   ?*foreign* = 0.1                  ; of a finding's loss: another place that loses less is not worth a name
   ?*whatif-length* = 240)           ; it is a folder's name

(deffunction costlier (?a ?b)
   (< (of ?a lost) (of ?b lost)))

(deffunction by-chance (?place)
   (member$ (of ?place cause) (create$ noise slow-host wandering-imbalance)))

(deffunction same-routine (?a ?b)
   (and (sampled ?a) (sampled ?b) (eq (of ?a routine) (of ?b routine))))

(deffunction same-fault "Of several nodes that are about as slow, chance decides which count as culprits." (?place ?leader)
   (and (same-routine ?place ?leader) (eq (of ?place cause) (of ?leader cause))
        (has-node (of ?leader culprits) (of ?place main-culprit))))

(deffunction other-work "Whether computing is late for a reason that is not the leader's." (?place ?leader)
   (and (neq (of ?place setting) (of ?leader setting)) (not (and (by-chance ?place) (by-chance ?leader)))
        (or (eq (of ?place leads) yes) (not (same-fault ?place ?leader)))
        (or (eq (of ?place leads) yes)
            (and (or (eq (of ?place checked) work) (not (by-chance ?leader)))
                 (or (neq (of ?place cause) (of ?leader cause)) (neq (of ?place culprits) (of ?leader culprits)))))))

(deffunction late-works "Those that count beside such a loss, the costliest first." (?lost)
   (sort costlier (find-all-facts ((?place place))
      (and (eq ?place:kind computing) (neq ?place:setting "") (>= ?place:lost (* ?*foreign* ?lost))))))

(deffunction other-works (?leader)
   (bind ?names (create$))
   (foreach ?place (late-works (of ?leader lost))
      (if (other-work ?place ?leader) then (bind ?names (create$ ?names (of ?place setting)))))
   ?names)

(deffunction works-outside-steps "Beside such a loss in the steps." (?lost)
   (bind ?names (create$))
   (foreach ?place (late-works ?lost)
      (if (eq (of ?place in-steps) no) then (bind ?names (create$ ?names (of ?place setting)))))
   ?names)

(deffunction serves (?leader ?slot ?value)
   (bind ?cause (of ?leader cause))
   (any-factp ((?own place)) (and (eq ?own:cause ?cause) (neq ?own:kind computing) (eq (of ?own ?slot) ?value))))

(deffunction other-calls "By their name, unless the leader's cause has calls of that name too; then by their site."
   (?leader)
   (bind ?least (* ?*foreign* (of ?leader lost)))
   (bind ?cause (of ?leader cause))
   (bind ?places (sort costlier (find-all-facts ((?each place))
      (and (>= ?each:lost (* ?*foreign* ?least)) (neq ?each:cause ?cause)
           (not (member$ ?each:kind (create$ computing io foreign)))))))
   (bind ?names (create$))
   (foreach ?place ?places
      (bind ?slot (if-else (serves ?leader name (of ?place name)) setting name-setting))
      (bind ?name (of ?place ?slot))
      (bind ?lost 0)
      (foreach ?like ?places (if (eq (of ?like ?slot) ?name) then (bind ?lost (+ ?lost (of ?like lost)))))
      (if (and (>= ?lost ?least) (not (member$ ?name ?names)) (not (serves ?leader ?slot ?name)))
         then (bind ?names (create$ ?names ?name))))
   ?names)

(deffunction excepting (?whatif ?names)
   (foreach ?name (subseq$ ?names 1 8)
      (bind ?longer (str-cat ?whatif ",except=" ?name))
      (if (<= (str-length ?longer) ?*whatif-length*) then (bind ?whatif ?longer)))
   ?whatif)

(deffunction evens-by-itself "Whether a place is a part of the finding, and some computing that can be shared." (?place ?leader)
   (and (member$ (of ?leader cause) (create$ imbalance wandering-imbalance))
        (or (eq ?place ?leader) (and (eq (of ?place cause) (of ?leader cause)) (not (other-work ?place ?leader))))
        (eq (of ?place name) "")
        (or (> (of ?place peer-count) 0) (serial ?place) (and (by-chance ?place) (several (of ?place nodes))))))

(deffunction evened-apart
   "balance=all evens out the sums of each step, which does nothing for places that make up for each other.
   So the finding's main places are each evened out, and the rest only if it matters."
   (?leader)
   (bind ?whatif "")
   (bind ?delay 0)
   (foreach ?place (late-works (of ?leader lost))
      (bind ?longer (str-cat ?whatif "balance=" (of ?place setting) ","))
      (if (and (evens-by-itself ?place ?leader) (< ?delay (* 0.9 (of ?leader lost)))
               (<= (str-length ?longer) (* 0.6 ?*whatif-length*)))
         then (bind ?whatif ?longer)
              (bind ?delay (+ ?delay (of ?place delay)))))
   (if (< ?delay (* 0.8 (of ?leader lost)))
      then (excepting (str-cat ?whatif "balance=all") (other-works ?leader))
      else (sub-string 1 (- (str-length ?whatif) 1) ?whatif)))

(deffunction narrowed "Stages and parts of a tree can be evened out only all together." (?leader ?whatif)
   (if (eq ?whatif "net=ideal") then (return (excepting ?whatif (other-calls ?leader))))
   (if (neq ?whatif "balance=all") then (return ?whatif))
   (if (not (member$ (of ?leader cause) (create$ slow-stage uneven-split))) then
      (return (evened-apart ?leader)))
   (if-else (eq (of ?leader in-steps) yes) (excepting ?whatif (works-outside-steps (of ?leader lost))) ?whatif))
