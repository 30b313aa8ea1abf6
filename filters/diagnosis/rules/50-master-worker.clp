;;; A master and its workers.

(deffunction excuse-waiting "Takes the waiting of some nodes off what the others cause." (?nodes ?waiting ?text)
   (bind ?places (find-all-facts ((?place place))
      (and (eq ?place:kind computing) (not (has-node ?nodes ?place:main-culprit)))))
   (bind ?caused (sum-of ?places lost))
   (foreach ?place ?places (modify ?place (lost (* (of ?place lost) (max 0 (- 1 (ratio ?waiting ?caused)))))))
   (assert (idle-master (nodes ?nodes) (time (min ?waiting ?caused))) (note (order 11) (text ?text))))

(deffunction faster-there "Other nodes may have other work at the place's site." (?place ?nodes ?factor)
   (bind ?name (of ?place (if-else (sampled ?place) routine-setting setting)))
   (str-cat "cpu" (if-else (several ?nodes) "" (str-cat "@" ?nodes)) (if-else (eq ?name "") "" "@") ?name "=" ?factor))

(defrule idle-master "A master with little to do is meant to wait."
   (declare (salience (- ?*weigh* 1)))
   (pattern (name master-worker))
   (hub (node ?master) (time ?time) (waiting ?waiting&:(> ?waiting (* 0.5 ?time))))
   =>
   (excuse-waiting (str-cat ?master) ?waiting "The master's waiting for its workers is not counted as a loss."))

(defrule idle-servers "So are nodes that are set aside, as for output."
   (declare (salience (- ?*weigh* 1)))
   (not (pattern (name master-worker|pipeline|divide-and-conquer)))
   (servers (nodes ?nodes) (waiting ?waiting))
   =>
   (excuse-waiting ?nodes ?waiting (str-cat (does ?nodes "serves" "serve") " the others, and "
      (if-else (several ?nodes) "their" "its") " waiting for them is not counted as a loss.")))

(defrule master-is-late "Its delays are a slow start if they come before the first tasks, and else a queue.
   A routine that the others run too is no master's duty."
   (declare (salience (- ?*explain* 2)))
   (pattern (name master-worker))
   (hub (node ?master) (start ?start) (time ?time) (waiting ?waiting) (others-waiting ?queued) (sends ?sends))
   (graph (degree ?workers))
   ?place <- (place (cause none) (kind computing) (culprits =(str-cat ?master))
      (pattern late-sender|late-receiver|wrong-order))
   (test (not (and (eq (of ?place basis) excess) (> (of ?place peer-routine-time) (* 0.25 (of ?place routine-time))))))
   (test (or (> (* ?start ?workers) (* 0.5 ?queued)) (and (< ?waiting (* 0.3 ?time)) (> ?sends ?workers))))
   =>
   (modify ?place (cause (if-else (> (* ?start ?workers) (* 0.5 ?queued)) slow-start saturated-master))))

(defrule server-is-late "One that waits much may still hold all others up, if they wait for each answer."
   (declare (salience (- ?*explain* 3)))
   (idle-master (nodes ?nodes))
   ?place <- (place (cause none) (kind computing) (main-culprit ?node&:(has-node ?nodes ?node)) (name "")
      (pattern late-sender|late-receiver|wrong-order) (culprits ?culprits) (nodes ?culprits))
   =>
   (modify ?place (cause saturated-master)))

(defrule last-tasks
   (declare (salience (- ?*explain* 2)))
   (pattern (name master-worker))
   (hub (node ?master) (tail ?tail) (others-waiting ?waiting&:(> ?tail (* 0.5 ?waiting))))
   ?place <- (place (cause none) (kind computing) (culprits ~=(str-cat ?master)))
   =>
   (modify ?place (cause last-tasks)))

(defrule tell-late-server
   (declare (salience ?*tell*))
   (idle-master)
   ?place <- (place (leads yes) (cause saturated-master) (culprits ?nodes))
   =>
   (bind ?role (if-else (any-factp ((?p pattern)) (eq ?p:name master-worker)) "master" "server"))
   (report ?place ?nodes
      (str-cat "is lost to waiting for the " ?role (if-else (several ?nodes) "s, " ", ") (who ?nodes) ", " (where ?place))
      (str-cat "It computes " (a-step ?place (of ?place culprit-time)) (per-visit ?place "") " there before it answers."
         (victims ?place))
      "make that work faster, move it to the others, or let them go on without waiting for the answer."
      (faster-there ?place ?nodes 2) "With that work twice as fast"))

(defrule tell-saturated-master
   (declare (salience ?*tell*))
   (not (idle-master))
   ?place <- (place (leads yes) (cause saturated-master) (culprits ?nodes))
   (hub (node ?master) (time ?time) (waiting ?waiting) (sends ?sends) (others-computing ?work))
   =>
   (report ?place ?nodes (str-cat (worded "is lost to a saturated master, node ") ?master ", " (where ?place))
      (str-cat "It is busy " (human-percent (- 1 (ratio ?waiting ?time))) " of the time, and takes "
         (human-time (ratio (- ?time ?waiting) ?sends)) " to hand out work that takes a worker "
         (human-time (ratio ?work ?sends)) "." (victims ?place))
      "move that work from the master to the workers, or add masters. More workers will not help."
      (str-cat "cpu@" ?master "=2") "With a master twice as fast"))

(defrule tell-slow-start
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause slow-start) (culprits ?nodes))
   (hub (start ?start))
   =>
   (report ?place ?nodes (str-cat (worded "is lost to the slow start of the master, node ") ?nodes ", " (where ?place))
      (str-cat "The first work goes out after " (human-time ?start) "." (victims ?place))
      "hand out the first work as soon as it is ready, or let the workers read their own input."
      (faster-there ?place ?nodes 1000) "Without that preparation"))

(deffunction ends-sooner "The setting under which some work of that length does." (?setting ?length ?sooner)
   (format nil "%s=%.3f" ?setting (max 1.0 (ratio ?length (max (- ?length ?sooner) (* 0.001 ?length))))))

(defrule tell-last-tasks
   "A replay deals the work out as it was. So it shortens the one long piece, or else all, to end when all would together."
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause last-tasks) (culprits ?nodes))
   (hub (tail ?tail) (time ?time))
   (graph (degree ?workers))
   =>
   (bind ?one (> (of ?place longest) 0))
   (if ?one then (bind ?nodes (str-cat (of ?place longest-on))))
   (report ?place ?nodes (str-cat "is lost to uneven last pieces of work, on " (who ?nodes) ", " (where ?place))
      (str-cat "The other workers run out of work " (human-time (ratio ?tail (- ?workers 1)))
         " before the last one ends.")
      "hand out the longest pieces first, or cut the last ones smaller."
      (ends-sooner (if-else ?one (str-cat "cpu@" ?nodes) "cpu") (if-else ?one (of ?place longest) ?time) (/ ?tail ?workers))
      "With the work spread evenly"))

(defrule tell-small-tasks
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause small-tasks) (lost ?lost))
   (hub (node ?master) (sends ?sends) (others-computing ?work))
   =>
   (bind ?detail
      (str-cat (worded "The master, node ") ?master ", hands out " (counted ?sends "piece") " of work. Each takes "
      (human-time (ratio ?work ?sends)) ", and costs " (human-time (ratio ?lost ?sends)) " in messages."))
   (bind ?finding (report ?place (str-cat ?master) "is lost to pieces of work that are too small" ?detail
      "hand out many pieces in one message." "net=ideal" "If messages took no time"))
   (do-for-fact ((?send place)) (and (eq ?send:nodes (str-cat ?master)) (> ?send:sends 0))
      (modify ?finding (site ?send:site) (detail ?detail)
         (says (str-cat "is lost to pieces of work that are too small, handed out " (where ?send))))))
